# terraform apply -invoke=action.maas_abort.node
action "maas_abort" "node" {
  config {
    machine         = "node-0001"
    allow_power_off = true
  }
}
