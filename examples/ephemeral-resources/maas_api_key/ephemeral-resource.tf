ephemeral "maas_api_key" "script" {
  name = "inventory-script"
}

# The script gets a key of its own, which is revoked when it has finished.
resource "terraform_data" "inventory" {
  provisioner "local-exec" {
    command     = "echo ./inventory.sh"
    environment = { MAAS_API_KEY = ephemeral.maas_api_key.script.key }
  }
}
