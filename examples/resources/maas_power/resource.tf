variable "bmc_password" {
  type      = string
  ephemeral = true
  default   = "change-me"
}

resource "maas_machine" "compute" {
  hostname        = "compute-02"
  pxe_mac_address = "52:54:00:a0:02:01"
}

resource "maas_power" "compute" {
  machine     = maas_machine.compute.id
  power_type  = "ipmi"
  address     = "192.0.2.12"
  username    = "admin"
  password_wo = var.bmc_password
  parameters  = { cipher_suite_id = "17" }
  commission  = true
}
