# MACHINE:DISK, with the disk by name, id or path.
terraform import maas_block_device.boot node-0001:sda
