# MACHINE/DISK, with the disk by name or id.
terraform import maas_block_device_tag.data node-0001/sdb
