# MACHINE/INTERFACE, each by id, name or MAC, or MACHINE:INTERFACE_ID.
terraform import maas_interface_physical.storage storage-01/storage0
