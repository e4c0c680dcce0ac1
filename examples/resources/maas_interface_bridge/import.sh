# MACHINE/INTERFACE, each by id, name or MAC, or MACHINE:INTERFACE_ID.
terraform import maas_interface_bridge.guests node-0001/br0
