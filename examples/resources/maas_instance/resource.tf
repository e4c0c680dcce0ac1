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

# This very machine, commissioned if it is New, with its own network and disk layout.
resource "maas_instance" "db" {
  commission = true

  allocate_params {
    hostname = "node-0002"
  }

  network = {
    ethernets = { eth0 = {}, eth1 = {} }
    bonds     = { bond0 = { interfaces = ["eth0", "eth1"], mode = "active-backup", addresses = ["10.20.1.11"] } }
  }

  storage = {
    disks = {
      system = {
        match = { tags = ["ssd"], pick = "smallest" }
        boot  = true
        partitions = [
          { name = "efi", size = "512MiB", fs_type = "fat32", mount_point = "/boot/efi" },
          { name = "root", fs_type = "xfs", mount_point = "/" },
        ]
      }
    }
  }
}
