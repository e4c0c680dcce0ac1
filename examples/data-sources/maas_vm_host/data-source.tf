resource "maas_vm_host" "kvm" {
  type          = "virsh"
  name          = "kvm-1"
  power_address = "qemu+ssh://ubuntu@192.0.2.5/system"
}

data "maas_vm_host" "kvm" {
  name = maas_vm_host.kvm.name
}

output "cores" {
  value = data.maas_vm_host.kvm.resources_cores_total
}
