# The machine, by system id, hostname, FQDN or MAC.
terraform import maas_machine_network.osd node-0001
