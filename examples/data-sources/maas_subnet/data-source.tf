data "maas_subnet" "boot" {
  cidr = "10.20.0.0/16"
}

output "gateway" {
  value = data.maas_subnet.boot.gateway_ip
}
