resource "maas_machine" "database" {
  hostname        = "database-01"
  pxe_mac_address = "52:54:00:a0:03:01"
  deployed        = true
}

resource "maas_machine_lock" "database" {
  machine = maas_machine.database.id
}
