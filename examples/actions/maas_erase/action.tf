# terraform apply -invoke=action.maas_erase.node
action "maas_erase" "node" {
  config {
    machine      = "node-0001"
    allow_wipe   = true
    secure_erase = true
    timeout      = "12h"
  }
}
