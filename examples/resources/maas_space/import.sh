# By id or name.
terraform import maas_space.storage storage
