variable "maas_networking" {
  description = "Fabrics, each with its VLANs, their subnets and the subnets' ranges."
  type = list(object({
    fabric = string
    vlans = optional(list(object({
      vid                       = number
      original_vid              = optional(number)
      name                      = optional(string)
      description               = optional(string)
      mtu                       = optional(number)
      dhcp_on                   = optional(bool)
      primary_rack_controller   = optional(string)
      secondary_rack_controller = optional(string)
      relay_vlan                = optional(string)
      subnets = optional(list(object({
        cidr        = string
        gateway     = optional(string)
        managed     = optional(bool)
        domain      = optional(string)
        space       = optional(string)
        dns_servers = optional(list(string), [])
        ip_ranges = optional(list(object({
          type     = optional(string, "reserved")
          start_ip = string
          end_ip   = string
          comment  = optional(string)
        })), [])
      })), [])
    })), [])
  }))
  default  = []
  nullable = false

  validation {
    condition     = alltrue([for fabric in var.maas_networking : can(regex("^[\\w-]+$", fabric.fabric))])
    error_message = "Each entry needs a `fabric` made of letters, digits, `_` and `-`. Given: ${jsonencode(var.maas_networking[*].fabric)}."
  }

  validation {
    condition = alltrue(flatten([
      for fabric in var.maas_networking : [for vlan in fabric.vlans : try(vlan.vid >= 0 && vlan.vid <= 4094 && vlan.vid % 1 == 0, false)]
    ]))
    error_message = "Each `vid` is a whole number from 0 to 4094. Given: ${jsonencode([for fabric in var.maas_networking : { (fabric.fabric) = fabric.vlans[*].vid }])}."
  }

  validation {
    condition     = alltrue([for cidr in flatten(var.maas_networking[*].vlans[*].subnets[*].cidr) : can(cidrhost(cidr, 0))])
    error_message = "Each `cidr` looks like 192.0.2.0/24 or 2001:db8::/64. These do not: ${jsonencode([for cidr in flatten(var.maas_networking[*].vlans[*].subnets[*].cidr) : cidr if !can(cidrhost(cidr, 0))])}."
  }

  validation {
    condition     = length(setsubtract(flatten(var.maas_networking[*].vlans[*].subnets[*].ip_ranges[*].type), ["reserved", "dynamic"])) == 0
    error_message = "A range's `type` is reserved or dynamic, not ${jsonencode(setsubtract(flatten(var.maas_networking[*].vlans[*].subnets[*].ip_ranges[*].type), ["reserved", "dynamic"]))}."
  }

  validation {
    condition     = length(regexall("[\\d.]*(?:\\b0\\d+\\.|\\.0\\d)[\\d./]*", jsonencode([for subnet in flatten(var.maas_networking[*].vlans[*].subnets) : try([subnet.cidr, subnet.gateway, subnet.dns_servers, subnet.ip_ranges[*].start_ip, subnet.ip_ranges[*].end_ip], null)]))) == 0
    error_message = "Remove the leading zeros, which some programs read as octal, from ${join(", ", regexall("[\\d.]*(?:\\b0\\d+\\.|\\.0\\d)[\\d./]*", jsonencode([for subnet in flatten(var.maas_networking[*].vlans[*].subnets) : try([subnet.cidr, subnet.gateway, subnet.dns_servers, subnet.ip_ranges[*].start_ip, subnet.ip_ranges[*].end_ip], null)])))}."
  }
}

variable "maas_global_dns_servers" {
  description = "DNS servers of each subnet that lists none of its own."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for address in var.maas_global_dns_servers : can(cidrhost("${address}/0", 0))])
    error_message = "DNS servers are IP addresses. Given: ${jsonencode(var.maas_global_dns_servers)}."
  }

  validation {
    condition     = !can(regex("\\b0\\d+\\.|\\.0\\d", jsonencode(var.maas_global_dns_servers)))
    error_message = "`maas_global_dns_servers` has an address with leading zeros, which some programs read as octal. Remove them."
  }
}

variable "maas_global_primary_rack_controller" {
  description = "Hostname or system id of the rack controller that serves DHCP on each VLAN that names none."
  type        = string
  default     = null
}

variable "maas_overwrite_ipranges" {
  description = "Delete the ranges in MAAS that overlap a declared one. The plan shows which."
  type        = bool
  default     = false
  nullable    = false
}

variable "maas_dns_domains" {
  description = "Authoritative domains to create. The `hosts` module takes the same map, and puts records in them."
  type        = map(string)
  default     = {}
  nullable    = false
}

variable "dhcp_maas_global" {
  description = "Statements for all of dhcpd, each as its keyword and its value, such as `{ max-lease-time = 7200 }`."
  type        = list(map(string))
  default     = []
  nullable    = false
}

variable "dhcp_maas_subnets" {
  description = "For each subnet, under a name of your choice: its DHCP range, classes, pools and fixed leases."
  type        = any
  default     = {}
  nullable    = false

  validation {
    condition     = try(alltrue([for name, subnet in var.dhcp_maas_subnets : can(regex("^[\\w-]+$", name)) && can(cidrhost(subnet.cidr, 0))]), false)
    error_message = "`dhcp_maas_subnets` maps names of letters, digits, `_` and `-` to entries that each have a `cidr`."
  }

  validation {
    condition = try(alltrue([
      for subnet in var.dhcp_maas_subnets :
      can(coalesce(subnet.start_ip)) == can(coalesce(subnet.end_ip)) && contains(["dynamic", "reserved"], try(coalesce(subnet.ip_range_type), "dynamic"))
    ]), false)
    error_message = "In `dhcp_maas_subnets`, `start_ip` and `end_ip` go together, and `ip_range_type` is dynamic or reserved."
  }

  validation {
    condition = try(alltrue(flatten([
      for subnet in var.dhcp_maas_subnets : [
        [for class, rule in try(merge(subnet.classes), {}) : can(regex("^[\\w .-]+$", class)) && can(trimspace(rule))],
        [for class, pool in try(merge(subnet.pools), {}) : can(regex("^[\\w .-]+$", class)) && can(join(" ", flatten([pool.range])))],
      ]
    ])), false)
    error_message = "In `dhcp_maas_subnets`, classes and pools have plain names. Each class is one statement, and each pool has a `range`."
  }
}

variable "hosts" {
  description = "Each host's variables by its name, for the fixed leases of `dhcp_maas_subnets`. They need not be machines in MAAS."
  type        = any
  default     = {}
  nullable    = false

  validation {
    condition     = can(keys(var.hosts))
    error_message = "`hosts` is a map from each host's name to its variables."
  }
}

variable "maas_ntp_servers" {
  description = "NTP servers: a list, or one string with commas or spaces."
  type        = any
  default     = null
}

variable "maas_ntp_external_only" {
  description = "Whether racks and machines ask those servers themselves, and not MAAS."
  type        = bool
  default     = null
}

variable "global_kernel_opt" {
  description = "Kernel options of every machine that no tag gives others."
  type        = string
  default     = null
}

variable "admin_users" {
  description = "MAAS administrators to create. `key` holds SSH public keys, one a line."
  type        = list(object({ name = string, email = string, key = optional(string) }))
  default     = []
  nullable    = false

  validation {
    condition     = length(distinct(var.admin_users[*].name)) == length(var.admin_users)
    error_message = "`admin_users` lists a name twice."
  }
}

variable "user_passwords" {
  description = "First passwords of `admin_users`, by name. A user without one gets a random password that nobody knows."
  type        = map(string)
  default     = {}
  nullable    = false
  sensitive   = true
  ephemeral   = true
}

variable "keys_repo_path" {
  description = "A local folder with `ssh/NAME.pub` for each of `admin_users` that has no `key`."
  type        = string
  default     = null
}

variable "keep_on_destroy" {
  description = "Leave an object or a setting in MAAS when it is destroyed or leaves the inventory."
  type        = bool
  default     = false
  nullable    = false
}
