# MACHINE/INTERFACE, each by id, name or MAC, or MACHINE:INTERFACE_ID.
terraform import maas_interface_bond.storage node-0001/bond0
