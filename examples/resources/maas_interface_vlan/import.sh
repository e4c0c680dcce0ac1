# MACHINE/INTERFACE, each by id, name or MAC, or MACHINE:INTERFACE_ID.
terraform import maas_interface_vlan.backup node-0001/eth1.220
