# VSPHERE_SERVER, VSPHERE_USER and VSPHERE_PASSWORD say which vCenter this is.
provider "vsphere" {}

data "vsphere_datacenter" "this" {
  name = var.vsphere.datacenter
}

data "vsphere_compute_cluster" "this" {
  name          = var.vsphere.cluster
  datacenter_id = data.vsphere_datacenter.this.id
}

data "vsphere_datastore" "this" {
  name          = var.vsphere.datastore
  datacenter_id = data.vsphere_datacenter.this.id
}

data "vsphere_network" "this" {
  name          = var.vsphere.network
  datacenter_id = data.vsphere_datacenter.this.id
}

data "vsphere_virtual_machine" "template" {
  name          = var.vsphere.template
  datacenter_id = data.vsphere_datacenter.this.id
}

data "maas_subnet" "this" {
  cidr = var.machine_cidr
}

locals {
  template = data.vsphere_virtual_machine.template

  vms = merge(
    { lb-0 = { num_cpus = 2, memory = 2048 } },
    { for name in local.vm_workers : name => { num_cpus = 4, memory = 8192 } },
  )
}

resource "vsphere_virtual_machine" "this" {
  for_each = local.vms

  name                       = "${each.key}.${var.cluster_domain}"
  resource_pool_id           = data.vsphere_compute_cluster.this.resource_pool_id
  datastore_id               = data.vsphere_datastore.this.id
  num_cpus                   = each.value.num_cpus
  memory                     = each.value.memory
  guest_id                   = local.template.guest_id
  firmware                   = local.template.firmware
  scsi_type                  = local.template.scsi_type
  enable_disk_uuid           = true
  wait_for_guest_net_timeout = var.vm_wait_minutes

  network_interface {
    network_id = data.vsphere_network.this.id
  }

  disk {
    label            = "disk0"
    size             = local.template.disks[0].size
    thin_provisioned = local.template.disks[0].thin_provisioned
  }

  clone {
    template_uuid = local.template.id
  }

  extra_config = {
    "guestinfo.userdata"          = base64encode(each.key == "lb-0" ? module.lb.user_data : lookup(var.user_data, "compute", "#cloud-config\n{}\n"))
    "guestinfo.userdata.encoding" = "base64"
    "guestinfo.metadata.encoding" = "base64"

    "guestinfo.metadata" = base64encode(yamlencode({
      instance-id    = "${each.key}.${var.cluster_domain}"
      local-hostname = each.key
      network = {
        version = 2
        ethernets = {
          primary = {
            match       = { name = "e*" }
            addresses   = ["${local.addresses[each.key]}/${split("/", var.machine_cidr)[1]}"]
            routes      = [{ to = "default", via = data.maas_subnet.this.gateway_ip }]
            nameservers = { addresses = var.vm_dns_addresses, search = [var.cluster_domain] }
          }
        }
      }
    }))
  }

  depends_on = [module.a_records]

  lifecycle {
    # Both count only at first boot. A new backend would otherwise restart the load balancer.
    ignore_changes = [extra_config["guestinfo.userdata"], clone]
  }
}
