data "maas_devices" "all" {}
