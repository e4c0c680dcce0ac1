variable "bmc_password" {
  type      = string
  ephemeral = true
  default   = "change-me"
}

# A new server. MAAS power-cycles it, and the create waits until it is Ready.
resource "maas_machine" "new" {
  hostname        = "compute-01"
  pxe_mac_address = "52:54:00:a0:00:01"
  tags            = ["compute"]

  power_type        = "ipmi"
  power_parameters  = jsonencode({ power_address = "192.0.2.11", power_user = "admin" })
  power_password_wo = var.bmc_password
}

# A host that is already running. MAAS records it, and does not touch it.
resource "maas_machine" "running" {
  hostname        = "storage-01"
  pxe_mac_address = "52:54:00:a0:01:01"
  mac_addresses   = ["52:54:00:a0:01:02"]
  deployed        = true
}
