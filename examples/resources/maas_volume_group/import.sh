# MACHINE/GROUP, with the group by name or id.
terraform import maas_volume_group.data node-0001/data
