# MACHINE/GROUP/VOLUME, or MACHINE:ID.
terraform import maas_logical_volume.srv node-0001/data/srv
