# A Deployed machine, by system id, hostname, FQDN or MAC address. Nothing is reinstalled.
terraform import maas_instance.web web-1
