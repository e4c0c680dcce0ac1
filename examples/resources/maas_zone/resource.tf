resource "maas_zone" "rack_4" {
  name        = "rack-4"
  description = "Row B, on the second power feed"
}
