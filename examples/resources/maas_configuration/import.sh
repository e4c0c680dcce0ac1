# By the setting's name. Destroy then leaves the value that the import found.
terraform import maas_configuration.ntp ntp_servers
