variable "vcenter_password" {
  type      = string
  ephemeral = true
  default   = "change-me"
}

resource "maas_configuration" "ntp" {
  key   = "ntp_servers"
  value = "ntp1.example.com ntp2.example.com"
}

resource "maas_configuration" "erase" {
  key   = "enable_disk_erasing_on_release"
  value = true
}

resource "maas_configuration" "vcenter_password" {
  key      = "vcenter_password"
  value_wo = var.vcenter_password
}
