variable "lxd_password" {
  type      = string
  ephemeral = true
  default   = "change-me"
}

# An LXD server that runs already.
resource "maas_vm_host" "lxd" {
  type          = "lxd"
  name          = "lxd-1"
  power_address = "192.0.2.5:8443"
  project       = "maas"
  password_wo   = var.lxd_password
}

# A Ready machine, on which MAAS installs Ubuntu and LXD.
resource "maas_vm_host" "installed" {
  type                  = "lxd"
  machine               = "node-0001"
  cpu_over_commit_ratio = 4

  deploy_params {
    distro_series = "noble"
  }
}
