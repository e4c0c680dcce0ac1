output "keys" {
  description = "The keys, each as a line of `authorized_keys`."
  value       = local.keys

  # Terraform prints each value that a failed condition refers to, so this refers to no other.
  precondition {
    condition     = local.problem == ""
    error_message = local.problem
  }
}
