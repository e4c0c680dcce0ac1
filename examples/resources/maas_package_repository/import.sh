# By id, name or URL.
terraform import maas_package_repository.tools tools
