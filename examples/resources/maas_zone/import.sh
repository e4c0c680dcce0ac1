# By name or id.
terraform import maas_zone.rack_4 rack-4
