resource "maas_instance" "web" {}

# terraform apply -invoke=action.maas_rescue.enter
action "maas_rescue" "enter" {
  config {
    machine         = maas_instance.web.id
    allow_power_off = true
  }
}

# terraform apply -invoke=action.maas_rescue.exit
action "maas_rescue" "exit" {
  config {
    machine         = maas_instance.web.id
    mode            = "exit"
    allow_power_off = true
  }
}
