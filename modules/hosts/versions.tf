terraform {
  required_version = ">= 1.11"

  required_providers {
    maas = {
      source  = "terraform.local/maas/maas"
      version = ">= 0.2"
    }
  }
}
