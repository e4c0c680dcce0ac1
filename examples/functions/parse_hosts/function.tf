# hosts.csv:
#   Hostname,PXE MAC,Serial
#   R12-osd01,52-54-00-12-00-01,0041927
locals {
  rows = provider::maas::parse_hosts(filebase64("${path.module}/hosts.csv"))
}

output "hosts" {
  # { r12-osd01 = { hostname = "r12-osd01", pxe_mac = "52:54:00:12:00:01", serial = "0041927" } }
  value = { for row in local.rows : row.hostname => row }
}
