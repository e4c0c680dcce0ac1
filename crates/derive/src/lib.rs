//! Derives that turn a struct into a Terraform schema.
