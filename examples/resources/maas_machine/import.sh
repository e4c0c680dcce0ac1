# By system id, hostname, FQDN or MAC address.
terraform import maas_machine.new compute-01
