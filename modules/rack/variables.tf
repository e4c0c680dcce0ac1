variable "hosts" {
  description = "One row for each host, as `provider::maas::parse_hosts` gives them."
  type        = list(map(string))
  nullable    = false

  validation {
    condition     = alltrue([for row in var.hosts : try(length(row.hostname) > 0, false)])
    error_message = "Each row needs a `hostname`."
  }
}

variable "profiles" {
  description = "By name: the `network`, `storage` and `image` of the hosts whose `profile` cell has that name. Each is optional."
  type        = any
  nullable    = false

  validation {
    condition     = can([for name in keys(var.profiles) : keys(var.profiles[name])])
    error_message = "`profiles` is an object with one object for each profile."
  }

  validation {
    condition = try(alltrue([
      for profile in var.profiles : length(setsubtract(keys(profile), ["network", "storage", "image"])) == 0
    ]), true)
    error_message = "A profile has only `network`, `storage` and `image`, and not ${try(join(", ", flatten([
      for name, profile in var.profiles : formatlist("`%s.%s`", name, setsubtract(keys(profile), ["network", "storage", "image"]))
    ])), "")}."
  }
}

variable "columns" {
  description = "The sheet's own names for the columns `profile`, `pxe_mac` and `bmc_address`."
  type = object({
    profile     = optional(string, "profile")
    pxe_mac     = optional(string, "pxe_mac")
    bmc_address = optional(string, "bmc_address")
  })
  default  = {}
  nullable = false
}

variable "bmc_username" {
  description = "User name on every host's BMC."
  type        = string
  nullable    = false
}

variable "bmc_password" {
  description = "That user's password. It reaches neither the state nor a saved plan, so give it again to apply one."
  type        = string
  nullable    = false
  sensitive   = true
  ephemeral   = true
}

variable "power_type" {
  description = "MAAS's driver for the BMCs, such as `redfish`."
  type        = string
  default     = "ipmi"
  nullable    = false
}

variable "power_parameters" {
  description = "Further parameters of that driver, such as `cipher_suite_id`. They are stored in the state."
  type        = map(string)
  default     = {}
  nullable    = false
}

variable "architecture" {
  description = "Architecture of the hosts, such as `arm64`. Without it, `amd64`."
  type        = string
  default     = null
}

variable "domain" {
  description = "DNS domain of the hosts. Without it, MAAS's default."
  type        = string
  default     = null
}

variable "zone" {
  description = "Zone to put the hosts in."
  type        = string
  default     = null
}

variable "resource_pool" {
  description = "Resource pool to put the hosts in."
  type        = string
  default     = null
}

variable "user_data" {
  description = "What cloud-init gets at first boot, by profile. It is not kept in the state, and changing it reinstalls nothing."
  type        = map(string)
  default     = {}
  nullable    = false
  sensitive   = true
  ephemeral   = true

  validation {
    condition     = try(length(setsubtract(keys(var.user_data), keys(var.profiles))) == 0, true)
    error_message = "Each key of `user_data` is the name of a profile."
  }
}

variable "timeout" {
  description = "How long one host may take to be commissioned and deployed, or to be reinstalled."
  type        = string
  default     = "90m"
  nullable    = false
}

variable "reinstall" {
  description = "The arguments of `maas_instance`'s `reinstall` block. By default the hosts take turns in the group `rack`. With `null`, a changed profile replaces its hosts all at once."
  type = object({
    group           = optional(string, "rack")
    max_unavailable = optional(number)
    pause           = optional(string)
    trigger         = optional(string)
    ready_port      = optional(number)
    ready_host      = optional(string)
  })
  default = {}
}

variable "on_failure" {
  description = "What becomes of a machine whose first deployment fails: `release`, `keep` or `mark_broken`. Without it, `release`."
  type        = string
  default     = null
}
