variable "host" {}
variable "suffix" {}
variable "ratio" {}

resource "maas_vm_host" "it" {
  type                  = "virsh"
  name                  = "${local.prefix}-host-${var.suffix}"
  power_address         = var.host.power_address
  power_pass_wo         = var.host.power_pass
  cpu_over_commit_ratio = var.ratio
}

resource "maas_vm_host_machine" "it" {
  vm_host  = maas_vm_host.it.id
  hostname = "${local.prefix}-vm-${var.suffix}"
  cores    = 1
  memory   = 1536

  storage_disks {
    size_gigabytes = 6
  }

  storage_disks {
    size_gigabytes = 1
  }
}
