# terraform apply -invoke=action.maas_test.node
action "maas_test" "node" {
  config {
    machine         = "node-0001"
    testing_scripts = ["memtester", "smartctl-short"]
    timeout         = "4h"
  }
}
