variable "kubeconfig_path" {
  description = "Kubeconfig of the tenant cluster."
  type        = string
}

variable "tenant_cluster_name" {
  description = "Name of the tenant cluster."
  type        = string
  default     = "tenant"
}

variable "pool_name" {
  description = "Name of the pool."
  type        = string
  default     = "metal"
}

variable "pool_size" {
  description = "Number of nodes."
  type        = number
  default     = 3
}

variable "zones" {
  description = "The MAAS zones over which they are spread. The default is the sandbox's."
  type        = list(string)
  default     = ["zone-a", "zone-b", "zone-c"]
}

variable "network_cidr" {
  description = "Their subnet. The default is the sandbox's."
  type        = string
  default     = "10.20.0.0/16"
}

variable "network_offset" {
  description = "Host number of the first node."
  type        = number
  default     = 100
}

variable "join_command" {
  description = "Shell command that joins a node to the cluster. It reaches neither the state nor a saved plan."
  type        = string
  sensitive   = true
  ephemeral   = true
}

variable "ssh_public_key_path" {
  description = "File of public keys for the nodes."
  type        = string
  default     = null
}

variable "not_joined" {
  description = "Nodes that have not joined yet, and so cannot be labelled: their names, or `*` for all."
  type        = set(string)
  default     = []
}

variable "inventory_path" {
  description = "Where to write the inventory."
  type        = string
  default     = "inventory.yaml"
}
