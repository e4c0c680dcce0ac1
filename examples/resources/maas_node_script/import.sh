# By name or id.
terraform import maas_node_script.fans check-fans
