# By the machine's system id, hostname, FQDN or MAC address.
terraform import maas_machine_storage.osd node-0001
