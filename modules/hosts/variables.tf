variable "hosts" {
  description = "Each host's variables, by short name or FQDN. The keys differ from host to host, so each is checked where it is used."
  type        = any
  default     = {}
  nullable    = false

  validation {
    condition     = can(keys(var.hosts))
    error_message = "`hosts` is a map from each host's name to its variables."
  }
}

variable "vlans" {
  description = "The VLANs that hosts can be on, each with its subnets' ids by CIDR: the `vlans` output of the `site` module."
  type = list(object({
    fabric       = string
    vid          = number
    original_vid = optional(number)
    id           = string
    subnet_ids   = optional(map(string), {})
  }))
  default  = []
  nullable = false
}

variable "maas_interfaces" {
  description = "NICs of each host that lists none of its own."
  type = list(object({
    prefix       = string
    name         = optional(string)
    mtu          = optional(number)
    fabric       = optional(string)
    native_vid   = optional(number)
    tagged_vids  = optional(list(number))
    desired_mode = optional(string)
    subnet       = optional(string)
  }))
  default  = []
  nullable = false
}

variable "maas_bonds" {
  description = "Bonds of each host that lists none of its own."
  type = list(object({
    name         = string
    interfaces   = optional(list(string))
    parents      = optional(list(string))
    mode         = optional(string)
    link_speed   = optional(number)
    mtu          = optional(number)
    fabric       = optional(string)
    native_vid   = optional(number)
    tagged_vids  = optional(list(number))
    desired_mode = optional(string)
    subnet       = optional(string)
  }))
  default  = []
  nullable = false
}

variable "maas_arch" {
  description = "Architecture of each host that names none."
  type        = string
  default     = "amd64/generic"
  nullable    = false
}

variable "maas_domain" {
  description = "Domain of each host that names none. Without it, the rest of the host's FQDN, or else MAAS's default."
  type        = string
  default     = null
}

variable "maas_boot_mac_var" {
  description = "The host variable that holds the boot MAC. Without it, the first of `maas_interfaces` boots."
  type        = string
  default     = null
}

variable "maas_deployed" {
  description = "The hosts are already running, so register them as Deployed. If false they are registered as New. It counts only when a host is registered."
  type        = bool
  default     = true
  nullable    = false
}

variable "maas_allow_create_physical" {
  description = "Add the NICs that MAAS does not know. If false, such a NIC is an error, and a new host gets only its boot NIC."
  type        = bool
  default     = true
  nullable    = false
}

variable "maas_iface_mode_default" {
  description = "Link mode of each interface that has no address and no `desired_mode`: `AUTO`, `DHCP`, `STATIC` or `LINK_UP`. Without it, such an interface's links are not managed."
  type        = string
  default     = null
}

variable "maas_power_boot_type" {
  description = "How an IPMI BMC boots its host: `auto`, `legacy` or `efi`. Without it, that is not managed."
  type        = string
  default     = null
}

variable "maas_dns_domains" {
  description = "Domains by host variable. Each host with an address in that variable gets a record in that domain. The key `ceph` reads `ip`."
  type        = map(string)
  default     = {}
  nullable    = false
}

variable "inventory_keys" {
  description = "The inventory's top-level keys, so that an unknown `maas_*` key among them gets a warning too."
  type        = list(string)
  default     = []
  nullable    = false
}

variable "maas_delete_hosts" {
  description = "Delete from MAAS the hosts, bonds, VLAN interfaces and links that leave the inventory. Apply this before removing them."
  type        = bool
  default     = false
  nullable    = false
}

variable "maas_dont_delete" {
  description = "Hosts to which `maas_delete_hosts` never applies, by short name or FQDN."
  type        = list(string)
  default     = []
  nullable    = false
}

variable "bmc_credentials" {
  description = "BMC users by a host's short name, by group (the short name without its trailing digits) or as `default`. Raise `version` to try a BMC again after a fallback."
  type = map(object({
    username = string
    version  = optional(number, 1)
  }))
  default  = {}
  nullable = false

  validation {
    condition     = alltrue([for key in keys(var.bmc_credentials) : can(regex("^[a-z0-9-]+$", key))])
    error_message = "Keys are short names or groups in lower case, or `default`. Given: ${join(", ", keys(var.bmc_credentials))}."
  }

  validation {
    condition     = alltrue([for user in values(var.bmc_credentials) : user.version >= 0 && user.version < 1e9 && user.version % 1 == 0])
    error_message = "A `version` is a whole number of at most nine digits."
  }
}

variable "bmc_passwords" {
  description = "The password for each key of `bmc_credentials`. They reach neither the state nor a saved plan."
  type        = map(string)
  default     = {}
  nullable    = false
  sensitive   = true
  ephemeral   = true

  validation {
    condition     = alltrue([for key in keys(var.bmc_credentials) : try(var.bmc_passwords[key] != null, false)])
    error_message = "Each key of `bmc_credentials` needs a password."
  }
}

variable "bmc_secret_parameters" {
  description = "Further secrets of the power driver, such as `k_g`, for any key of `bmc_credentials`. They reach neither the state nor a saved plan."
  type        = map(map(string))
  default     = {}
  nullable    = false
  sensitive   = true
  ephemeral   = true

  validation {
    condition     = alltrue([for key in keys(var.bmc_secret_parameters) : can(var.bmc_credentials[key])])
    error_message = "Each key must be one of `bmc_credentials`."
  }
}
