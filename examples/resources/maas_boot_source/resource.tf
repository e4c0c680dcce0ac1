# Points MAAS's own source at a mirror.
resource "maas_boot_source" "mirror" {
  url              = "http://images.example/ephemeral-v3/stable/"
  keyring_filename = "/snap/maas/current/usr/share/keyrings/ubuntu-cloudimage-keyring.gpg"
}
