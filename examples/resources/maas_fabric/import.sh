# By id or name.
terraform import maas_fabric.lab lab
