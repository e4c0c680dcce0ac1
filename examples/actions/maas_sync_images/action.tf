# terraform apply -invoke=action.maas_sync_images.now
action "maas_sync_images" "now" {
  config {
    timeout = "1h"
  }
}
