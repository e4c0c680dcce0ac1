# By the machine's system id, hostname, FQDN or MAC address.
terraform import maas_power.compute compute-02
