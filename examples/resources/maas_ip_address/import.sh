# By address. It must have been reserved by the API key's user.
terraform import maas_ip_address.vip 10.20.2.10
