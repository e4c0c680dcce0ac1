variable "zone_id" {
  description = "Name of the MAAS domain that the records are in or below: the `zone_id` output of `cluster-domain`."
  type        = string
  nullable    = false
}

variable "records" {
  description = "Addresses by FQDN. Separate several with spaces. All of an FQDN but its first label must be a domain in MAAS."
  type        = map(string)
  nullable    = false

  validation {
    condition     = alltrue([for fqdn in keys(var.records) : endswith(".${fqdn}", ".${var.zone_id}")])
    error_message = "These names are outside ${var.zone_id}: ${join(", ", [for fqdn in keys(var.records) : fqdn if !endswith(".${fqdn}", ".${var.zone_id}")])}."
  }

  validation {
    condition = alltrue([
      for addresses in values(var.records) : can([for address in split(" ", addresses) : cidrhost("${address}/32", 0)])
    ])
    error_message = "Each value is an IPv4 or IPv6 address, or several separated by single spaces."
  }
}

variable "ttl" {
  description = "Time to live in seconds. Without it, the domain's."
  type        = number
  default     = null
}
