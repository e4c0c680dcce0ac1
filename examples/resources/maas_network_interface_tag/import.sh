# By machine or device, and the interface's id or name. The state then lists all its tags.
terraform import maas_network_interface_tag.storage node-0001/eth1
