list "maas_node_script" "all" {
  provider = maas
  limit    = 1000
}
