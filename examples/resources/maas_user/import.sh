# By name.
terraform import maas_user.alice alice
