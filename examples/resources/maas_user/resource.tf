variable "first_password" {
  type      = string
  ephemeral = true
  default   = "change-me"
}

resource "maas_user" "alice" {
  name             = "alice"
  email            = "alice@example.com"
  password_wo      = var.first_password
  transfer_to_user = "admin"
}
