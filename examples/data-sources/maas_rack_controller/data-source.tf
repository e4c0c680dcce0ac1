data "maas_rack_controller" "primary" {
  hostname = "rack-1"
}
