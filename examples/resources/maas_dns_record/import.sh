# By TYPE:FQDN or TYPE:ID.
terraform import maas_dns_record.api A/AAAA:api.lab.example
