variable "lb_ip_address" {
  description = "The IPv4 or IPv6 address that HAProxy listens on."
  type        = string
  nullable    = false

  validation {
    condition     = can(cidrhost("${var.lb_ip_address}/32", 0))
    error_message = "`lb_ip_address` is an address, without a prefix length."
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
}

variable "ingress_backend_addresses" {
  description = "The hosts behind ports 80 and 443."
  type        = list(string)
  nullable    = false

  validation {
    condition     = can([for address in var.ingress_backend_addresses : cidrhost("${address}/32", 0)])
    error_message = "Each backend is an IPv4 or IPv6 address."
  }
}

variable "ssh_public_key_path" {
  description = "File of public keys, one a line, for the image's default user. MAAS adds its own user's keys in any case."
  type        = string
  default     = null

  validation {
    condition     = var.ssh_public_key_path == null ? true : can(file(pathexpand(var.ssh_public_key_path))) && !strcontains(try(file(pathexpand(var.ssh_public_key_path)), ""), "PRIVATE KEY")
    error_message = "`ssh_public_key_path` names a readable file that holds no private key."
  }
}
