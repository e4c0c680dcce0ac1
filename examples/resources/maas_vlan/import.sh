# By database id, or as FABRIC:VID.
terraform import maas_vlan.back lab:200
