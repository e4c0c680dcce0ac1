# terraform apply -invoke=action.maas_mark_fixed.node
action "maas_mark_fixed" "node" {
  config {
    machine = "node-0001"
    comment = "DIMM B2 replaced"
  }
}
