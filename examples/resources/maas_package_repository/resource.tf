resource "maas_package_repository" "tools" {
  name          = "tools"
  url           = "https://apt.lab.example/tools"
  distributions = ["stable"]
  components    = ["main"]
  arches        = ["amd64", "arm64"]
}

# Ubuntu's archive, from a mirror. Destroy puts the earlier values back.
resource "maas_package_repository" "ubuntu" {
  name                = "main_archive"
  url                 = "http://mirror.lab.example/ubuntu"
  disabled_components = ["multiverse"]
}
