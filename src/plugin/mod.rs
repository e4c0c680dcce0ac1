//! The Terraform plugin protocol. Knows nothing of MAAS.
