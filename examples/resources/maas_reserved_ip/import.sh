# By id or by address.
terraform import maas_reserved_ip.printer 192.0.2.9
