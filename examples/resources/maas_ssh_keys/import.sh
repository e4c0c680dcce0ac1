# By the keys' ids, by their source, or by one public key.
terraform import maas_ssh_keys.ci 1/2/3
terraform import maas_ssh_keys.github gh:alice
