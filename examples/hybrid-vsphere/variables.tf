variable "cluster_domain" {
  description = "The cluster's domain. It is made in MAAS."
  type        = string
}

variable "machine_cidr" {
  description = "A managed subnet in MAAS, with a gateway, that both the machines and `vsphere.network` are on."
  type        = string
}

variable "failure_domains" {
  description = "The MAAS zones over which the metal nodes are spread."
  type        = list(string)
  default     = ["default"]
}

variable "vsphere" {
  description = "Where the VMs go, and their template: Ubuntu or Debian with cloud-init's VMware data source."
  type = object({
    datacenter = string
    cluster    = string
    datastore  = string
    network    = string
    template   = string
  })
}

variable "control_plane_count" {
  description = "Number of control-plane nodes, on metal."
  type        = number
  default     = 3
}

variable "compute_count" {
  description = "Number of compute nodes on metal."
  type        = number
  default     = 1
}

variable "vm_compute_count" {
  description = "Number of compute nodes in vSphere."
  type        = number
  default     = 2
}

variable "vm_dns_addresses" {
  description = "The VMs' resolvers, which must know the cluster's domain: MAAS's rack controllers, for example."
  type        = list(string)

  validation {
    condition     = !can(regex("\\b0\\d+\\.|\\.0\\d", jsonencode(var.vm_dns_addresses)))
    error_message = "`vm_dns_addresses` has an address with leading zeros, which some programs read as octal. Remove them."
  }

  validation {
    condition     = can([for address in var.vm_dns_addresses : cidrhost("${address}/32", 0)])
    error_message = "Each of `vm_dns_addresses` is an IPv4 or IPv6 address."
  }
}

variable "vm_wait_minutes" {
  description = "How long to wait for a new VM to report an address. 0 does not wait."
  type        = number
  default     = 5
}

variable "user_data" {
  description = "Cloud-init by role: `control-plane` or `compute`. A VM's is kept in the state. Changing it reinstalls nothing."
  type        = map(string)
  default     = {}
  sensitive   = true
}

variable "ssh_public_key_path" {
  description = "File of public keys for the load balancer."
  type        = string
  default     = null
}
