resource "maas_vm_host" "kvm" {
  type          = "virsh"
  name          = "kvm-1"
  power_address = "qemu+ssh://ubuntu@192.0.2.5/system"
}

resource "maas_vm_host_machine" "web" {
  vm_host  = maas_vm_host.kvm.id
  hostname = "web-1"
  cores    = 2
  memory   = 4096

  storage_disks {
    size_gigabytes = 40
  }
}

# With the VM's id, the instance is released before the VM is replaced.
resource "maas_instance" "web" {
  allocate_params {
    system_id = maas_vm_host_machine.web.id
  }
}
