terraform {
  required_version = ">= 1.11"

  required_providers {
    maas = {
      source  = "terraform.local/maas/maas"
      version = ">= 0.2"
    }
    kubernetes = {
      source  = "hashicorp/kubernetes"
      version = ">= 2.10"
    }
    local = {
      source  = "hashicorp/local"
      version = ">= 2.0"
    }
  }
}
