# Settings, users and SSH keys.

resource "maas_configuration" "each" {
  for_each = {
    default_dns_ttl  = "60"
    enable_analytics = "false"
    kernel_opts      = ""
    ntp_servers      = "a.example b.example"
    remote_syslog    = "log.example:514"
    vcenter_password = "made-up"
  }

  key   = each.key
  value = each.value
}

data "maas_configuration" "ntp" {
  key = maas_configuration.each["ntp_servers"].key
}

resource "maas_user" "full" {
  name             = "full"
  email            = "full@example.com"
  password         = "made-up"
  is_admin         = true
  transfer_to_user = "admin"
}

resource "maas_user" "bare" {
  name     = "bare"
  email    = "bare@example.com"
  password = "made-up"
}

resource "maas_ssh_keys" "listed" {
  keys = [
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIKeTe2S4yqWPA3IbtrrPXHjLI1/r4OcLG4TNmVQUYaCO first",
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIBY2eqy2ekoBfI2oq5VoLMs5CGN4D3EU3aCg4MVWRMfE second\n",
  ]
}

resource "maas_ssh_keys" "imported" {
  keysource = "gh:alice"
}
