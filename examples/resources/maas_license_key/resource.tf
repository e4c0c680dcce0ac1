variable "windows_key" {
  type      = string
  ephemeral = true
  default   = "XXXXX-XXXXX-XXXXX-XXXXX-XXXXX"
}

resource "maas_license_key" "win2019" {
  distro_series  = "win2019"
  license_key_wo = var.windows_key
}
