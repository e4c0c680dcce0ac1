terraform {
  required_version = ">= 1.11"

  required_providers {
    maas = {
      source  = "terraform.local/maas/maas"
      version = ">= 0.2"
    }
  }
}

# The URL and the key come from MAAS_API_URL and MAAS_API_KEY.
provider "maas" {}
