# By id, or by the certificate itself.
terraform import maas_ssl_key.winrm 1
