# As FABRIC/VID, with the fabric by id or name.
terraform import maas_vlan_dhcp.front lab/100
