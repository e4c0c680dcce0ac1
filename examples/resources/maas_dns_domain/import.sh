# By id or name.
terraform import maas_dns_domain.lab lab.example
