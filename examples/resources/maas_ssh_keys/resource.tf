variable "first_password" {
  type      = string
  ephemeral = true
  default   = "change-me"
}

resource "maas_ssh_keys" "ci" {
  keys = ["ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIBsViDn4qjOeibtQsWA+kOxo4P1VZf4Qp8sycp/d9wcK ci"]
}

resource "maas_ssh_keys" "github" {
  keysource = "gh:alice"
}

resource "maas_user" "bob" {
  name        = "bob"
  email       = "bob@example.com"
  password_wo = var.first_password
}

resource "maas_ssh_keys" "bob" {
  user = maas_user.bob.id
  keys = ["ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAILrWehGv/DZ82B1jB4sZGkpdlD0zZC5kLrh3lP5+g48F bob@laptop"]
}
