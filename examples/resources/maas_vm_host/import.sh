# By id or name.
terraform import maas_vm_host.lxd lxd-1
