variable "path" {
  description = "The file of public keys. Without it, there are none."
  type        = string
  default     = null
}
