# terraform apply -invoke=action.maas_power_cycle.node
action "maas_power_cycle" "node" {
  config {
    machine   = "node-0001"
    stop_mode = "soft"
    timeout   = "10m"
  }
}
