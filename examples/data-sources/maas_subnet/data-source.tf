data "maas_subnet" "boot" {
  cidr = "10.20.0.0/16"
}
