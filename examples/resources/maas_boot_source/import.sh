# By URL or id.
terraform import maas_boot_source.mirror http://images.example/ephemeral-v3/stable/
