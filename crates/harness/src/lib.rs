//! Drives a real Terraform CLI, the built provider and a MAAS for the acceptance tests.
