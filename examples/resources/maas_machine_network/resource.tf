resource "maas_vlan" "storage" {
  fabric = "fabric-0"
  vid    = 41
  mtu    = 9000
}

resource "maas_subnet" "storage" {
  cidr       = "198.51.100.0/24"
  gateway_ip = "198.51.100.1"
  vlan       = maas_vlan.storage.id
}

resource "maas_machine_network" "osd" {
  machine = "node-0001"

  ethernets = {
    pxe   = { match = { boot = true }, auto = ["10.20.0.0/16"] }
    fast0 = { match = { name = "eth1" } }
    fast1 = { match = { name = "eth2" } }
  }
  bonds = {
    bond0 = { interfaces = ["fast0", "fast1"], mode = "802.3ad", mtu = 9000 }
  }
  vlans = {
    "bond0.41" = { link = "bond0", id = 41, addresses = ["198.51.100.10"], default_gateway = true }
  }

  # An address finds its subnet, so nothing else tells Terraform to make that first.
  depends_on = [maas_subnet.storage]
}
