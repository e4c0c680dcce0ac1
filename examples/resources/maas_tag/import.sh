# By name.
terraform import maas_tag.gpu gpu
