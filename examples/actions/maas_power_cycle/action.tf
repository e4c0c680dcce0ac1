resource "maas_instance" "web" {}

# terraform apply -invoke=action.maas_power_cycle.web
action "maas_power_cycle" "web" {
  config {
    machine   = maas_instance.web.id
    stop_mode = "soft"
    timeout   = "10m"
  }
}
