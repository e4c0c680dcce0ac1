variable "inventory_file" {
  description = "Path of the YAML inventory. Without it, the site.yaml beside this file."
  type        = string
  default     = null
}

variable "cluster_name" {
  description = "Name of the cluster."
  type        = string
  default     = "metal"
}

variable "base_domain" {
  description = "The domain above the cluster's."
  type        = string
  default     = "example.test"
}

variable "machine_cidr" {
  description = "The inventory's subnet that the cluster lives on."
  type        = string
  default     = "198.51.100.0/24"
}

variable "provisioning_cidr" {
  description = "The inventory's subnet that the hosts boot on."
  type        = string
  default     = "172.22.0.0/24"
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

variable "bmc_password_version" {
  description = "Raise this to try the BMCs again after a fallback."
  type        = number
  default     = 1
}

variable "ssh_key" {
  description = "Public keys for the `core` user: the text of a `.pub` or `authorized_keys` file, or what PuTTYgen saves."
  type        = string
  default     = null
}
