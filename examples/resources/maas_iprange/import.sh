# By id, or as START-END.
terraform import maas_iprange.switches 192.0.2.2-192.0.2.9
