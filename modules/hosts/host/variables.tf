variable "name" {
  description = "The host's short name or FQDN, as the inventory spells it."
  type        = string
}

variable "vars" {
  description = "The host's variables."
  type        = any
}

variable "problems" {
  description = "What is wrong between this host and others."
  type        = list(string)
}

variable "vlans" {
  description = "The VLANs that the host can be on."
  type        = list(object({ fabric = string, vid = number, original_vid = optional(number), id = string, subnet_ids = map(string) }))
}

variable "maas_interfaces" {
  description = "The host's NICs."
  type = list(object({
    prefix       = string
    name         = optional(string)
    mtu          = optional(number)
    fabric       = optional(string)
    native_vid   = optional(number)
    tagged_vids  = optional(list(number), [])
    desired_mode = optional(string)
    subnet       = optional(string)
  }))
  default  = []
  nullable = false
}

variable "maas_bonds" {
  description = "The host's bonds."
  type = list(object({
    name         = string
    interfaces   = optional(list(string), [])
    parents      = optional(list(string), [])
    mode         = optional(string)
    link_speed   = optional(number)
    mtu          = optional(number)
    fabric       = optional(string)
    native_vid   = optional(number)
    tagged_vids  = optional(list(number), [])
    desired_mode = optional(string)
    subnet       = optional(string)
  }))
  default  = []
  nullable = false
}

variable "maas_arch" {
  description = "The host's architecture."
  type        = string
}

variable "maas_boot_mac_var" {
  description = "The variable that holds the boot MAC."
  type        = string
}

variable "maas_deployed" {
  description = "The host is already running."
  type        = bool
}

variable "maas_allow_create_physical" {
  description = "Add the NICs that MAAS does not know."
  type        = bool
}

variable "maas_iface_mode_default" {
  description = "Link mode of the interfaces for which the inventory gives none."
  type        = string
}

variable "maas_power_boot_type" {
  description = "How an IPMI BMC boots the host."
  type        = string
}

variable "maas_dns_domains" {
  description = "The domain for the address in each variable."
  type        = map(string)
}

variable "maas_delete_hosts" {
  description = "Delete from MAAS what leaves the inventory."
  type        = bool
}

variable "maas_dont_delete" {
  description = "Exempts this host from `maas_delete_hosts`."
  type        = bool
  default     = false
  nullable    = false
}

variable "default_domain" {
  description = "The domain of hosts that name none."
  type        = string
}

variable "bmc_user" {
  description = "The entry of `bmc_credentials` that applies, with its key."
  type        = object({ key = string, username = string, version = number })
}

variable "bmc_password" {
  description = "That user's password."
  type        = string
  sensitive   = true
  ephemeral   = true
}

variable "bmc_secrets" {
  description = "Further secret parameters that go with that user."
  type        = map(string)
  sensitive   = true
  ephemeral   = true
}
