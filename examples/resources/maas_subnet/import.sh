# By id or CIDR.
terraform import maas_subnet.front 192.0.2.0/24
