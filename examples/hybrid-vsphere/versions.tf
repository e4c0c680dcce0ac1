terraform {
  required_version = ">= 1.11"

  required_providers {
    maas = {
      source  = "terraform.local/maas/maas"
      version = ">= 0.2"
    }
    vsphere = {
      source  = "vmware/vsphere"
      version = ">= 2.13"
    }
  }
}
