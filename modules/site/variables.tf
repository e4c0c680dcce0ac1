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

variable "keep_on_destroy" {
  description = "Leave an object in MAAS when it is destroyed or removed from `maas_networking`."
  type        = bool
  default     = false
  nullable    = false
}
