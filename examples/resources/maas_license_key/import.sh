# By operating system and release.
terraform import maas_license_key.win2019 windows/win2019
