# By system id, hostname, FQDN or MAC.
terraform import maas_device.switch switch-1
