# By system id, hostname, FQDN or MAC.
terraform import maas_vm_host_machine.web web-1
