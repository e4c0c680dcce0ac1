data "maas_zone" "a" {
  name = "zone-a"
}
