variable "inventory_file" {
  description = "Path of the YAML inventory. Without it, the lab.yaml beside this file."
  type        = string
  default     = null
}

variable "bmc_username" {
  description = "User name on every host's BMC."
  type        = string
}

variable "bmc_password" {
  description = "That user's password. It reaches neither the state nor a saved plan, so give it again to apply one."
  type        = string
  sensitive   = true
  ephemeral   = true
}

variable "bmc_password_version" {
  description = "Raise this to try the BMCs again after a fallback."
  type        = number
  default     = 1
}

variable "user_passwords" {
  description = "First passwords of the inventory's `admin_users`, by name."
  type        = map(string)
  default     = {}
  sensitive   = true
  ephemeral   = true
}

variable "keep_on_destroy" {
  description = "Leave in MAAS whatever is destroyed or leaves the inventory. To delete, apply `false` first."
  type        = bool
  default     = true
}
