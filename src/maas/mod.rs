//! A typed client for the MAAS API v2. Knows nothing of Terraform.
