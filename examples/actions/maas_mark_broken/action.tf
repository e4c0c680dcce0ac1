resource "maas_instance" "web" {}

# terraform apply -invoke=action.maas_mark_broken.web
action "maas_mark_broken" "web" {
  config {
    machine         = maas_instance.web.id
    comment         = "DIMM B2 reports errors"
    allow_power_off = true
    allow_release   = true
  }
}
