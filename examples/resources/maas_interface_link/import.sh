# NODE/INTERFACE/LINK: a machine or device and its interface, each by id, name or MAC, and the
# link's id, its address or its subnet's CIDR.
terraform import maas_interface_link.v4 node-0001/eth1/192.0.2.21
