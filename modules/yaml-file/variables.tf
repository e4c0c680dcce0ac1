variable "path" {
  description = "The YAML file."
  type        = string
  nullable    = false
}
