# MACHINE:RAID, with the RAID by name or id.
terraform import maas_raid.system node-0001:md0
