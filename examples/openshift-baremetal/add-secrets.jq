# Adds the secrets from the environment, so that Terraform never stores them.
def secret($name): env[$name] | if . == null or . == "" then error("\($name) is not set") else . end;

.platform.baremetal.hosts[].bmc.password = secret("TF_VAR_bmc_password") | .pullSecret = secret("PULL_SECRET")
