data "maas_zone" "a" {
  name = "zone-a"
}

output "zone_id" {
  value = data.maas_zone.a.id
}
