variable "lb_ip_address" {
  description = "The IPv4 or IPv6 address that HAProxy listens on."
  type        = string
  nullable    = false

  validation {
    condition     = can(cidrhost("${var.lb_ip_address}/32", 0))
    error_message = "`lb_ip_address` is an address, without a prefix length."
  }

  validation {
    condition     = !can(regex("\\b0\\d+\\.|\\.0\\d", var.lb_ip_address))
    error_message = "`lb_ip_address` has an address with leading zeros, which some programs read as octal. Remove them."
  }
}

variable "api_backend_addresses" {
  description = "The hosts behind ports 6443 and 22623: the control plane, and the bootstrap node while it lasts."
  type        = list(string)
  nullable    = false

  validation {
    condition     = can([for address in var.api_backend_addresses : cidrhost("${address}/32", 0)])
    error_message = "Each backend is an IPv4 or IPv6 address."
  }

  validation {
    condition     = !can(regex("\\b0\\d+\\.|\\.0\\d", jsonencode(var.api_backend_addresses)))
    error_message = "`api_backend_addresses` has an address with leading zeros, which some programs read as octal. Remove them."
  }
}

variable "ingress_backend_addresses" {
  description = "The hosts behind ports 80 and 443."
  type        = list(string)
  nullable    = false

  validation {
    condition     = can([for address in var.ingress_backend_addresses : cidrhost("${address}/32", 0)])
    error_message = "Each backend is an IPv4 or IPv6 address."
  }

  validation {
    condition     = !can(regex("\\b0\\d+\\.|\\.0\\d", jsonencode(var.ingress_backend_addresses)))
    error_message = "`ingress_backend_addresses` has an address with leading zeros, which some programs read as octal. Remove them."
  }
}

variable "cluster_domain" {
  description = "The domain in which `lb/records` makes `backend_records`. With it, the running load balancer follows them."
  type        = string
  default     = null

  validation {
    condition     = var.cluster_domain == null || can(regex("^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?(\\.[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?)*$", var.cluster_domain))
    error_message = "`cluster_domain` is a DNS name in lower case, without a final dot."
  }
}

variable "ssh_public_key_path" {
  description = "File of public keys, in OpenSSH's or PuTTYgen's format, for the image's default user. MAAS adds its own user's keys in any case."
  type        = string
  default     = null
}
