resource "maas_fabric" "lab" {
  name        = "lab"
  description = "The switches in room 2"
  class_type  = "10g"
}
