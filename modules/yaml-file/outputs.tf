output "value" {
  description = "What the file holds."
  value       = local.value

  precondition {
    condition     = length(local.repeated) == 0
    error_message = "${var.path} has a key more than once in one mapping, and only one would count: ${join(", ", local.repeated)}. Rename or remove the others."
  }
}
