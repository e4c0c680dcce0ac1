# By NAME, NAME:ARCHITECTURE or id. The name may lack `custom/`.
terraform import maas_boot_resource.gold custom/gold:amd64/generic
