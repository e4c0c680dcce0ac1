variable "hosts_file" {
  description = "Path of the sheet: CSV, TSV or xlsx."
  type        = string
  default     = "rack.csv"
}

variable "bmc_username" {
  description = "User name on every host's BMC."
  type        = string
}

variable "bmc_password" {
  description = "That user's password. It reaches neither the state nor a saved plan."
  type        = string
  sensitive   = true
  ephemeral   = true
}
