resource "maas_instance" "web" {
  hostname    = "web-1"
  tags_to_add = ["web"]

  allocate_params {
    zone          = "zone-a"
    min_cpu_count = 2
    min_memory    = 4096
  }

  deploy_params {
    distro_series = "noble"
    user_data     = "#cloud-config\n${yamlencode({ packages = ["nginx"] })}"
  }

  network_interfaces {
    subnet_cidr = "10.20.0.0/16"
    ip_address  = "10.20.1.10"
  }

  release_params {
    quick_erase = true
  }
}
