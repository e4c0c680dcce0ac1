# By name or id. The key itself comes into the state.
terraform import maas_api_key.monitoring monitoring
