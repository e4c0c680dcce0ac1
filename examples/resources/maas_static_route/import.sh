# By id, or as SOURCE,DESTINATION with an optional ,GATEWAY.
terraform import maas_static_route.storage 192.0.2.0/24,198.51.100.0/24
