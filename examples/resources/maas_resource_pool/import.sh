# By name or id.
terraform import maas_resource_pool.storage storage
