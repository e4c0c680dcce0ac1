variable "guest" {}
variable "password" {}
variable "commission" { default = false }

resource "maas_machine" "it" {
  hostname        = "${local.prefix}-guest"
  pxe_mac_address = var.guest.macs[0]
}

resource "maas_power" "it" {
  machine     = maas_machine.it.id
  power_type  = var.guest.power_type
  address     = var.guest.power_parameters.power_address
  username    = var.guest.power_parameters.power_user
  password_wo = var.password
  parameters  = { for key, value in var.guest.power_parameters : key => value if !contains(["power_address", "power_user"], key) }
  commission  = var.commission
}
