# By id, or by a name that no other snippet has.
terraform import maas_dhcp_snippet.leases short-leases
