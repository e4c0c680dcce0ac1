variable "cluster_domain" {
  description = "The cluster's domain, such as `prod.example.com`."
  type        = string
  nullable    = false

  validation {
    condition     = can(regex("^([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?(\\.|$))+$", var.cluster_domain)) && !endswith(var.cluster_domain, ".")
    error_message = "`cluster_domain` is a DNS name in lower case, without a final dot."
  }
}

variable "base_domain" {
  description = "The domain above it. It is only checked: delegate `cluster_domain` to MAAS there yourself, unless MAAS serves it too."
  type        = string
  default     = null
}

variable "ttl" {
  description = "Default time to live of the records, in seconds."
  type        = number
  default     = 60
  nullable    = false

  validation {
    condition     = var.ttl >= 1 && var.ttl <= 604800 && var.ttl % 1 == 0
    error_message = "`ttl` is a whole number from 1 to 604800."
  }
}
