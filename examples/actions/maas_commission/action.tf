# terraform apply -invoke=action.maas_commission.node
action "maas_commission" "node" {
  config {
    machine         = "node-0001"
    skip_networking = true
    testing_scripts = ["none"]
  }
}
