# By the machine's system id, hostname, FQDN or MAC address.
terraform import maas_machine_lock.database database-01
