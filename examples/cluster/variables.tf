variable "cluster_domain" {
  description = "The cluster's domain. It is made in MAAS."
  type        = string
  default     = "demo.example.test"
}

variable "machine_cidr" {
  description = "A managed subnet in MAAS that the machines boot on. The default is the sandbox's."
  type        = string
  default     = "10.20.0.0/16"
}

variable "failure_domains" {
  description = "The MAAS zones over which the nodes are spread. The default is the sandbox's."
  type        = list(string)
  default     = ["zone-a", "zone-b", "zone-c"]

  validation {
    condition     = length(var.failure_domains) > 0
    error_message = "List at least one zone. Every MAAS has `default`."
  }
}

variable "hostname_prefix" {
  description = "Put before each hostname. A second cluster needs one, because MAAS wants hostnames unique across all domains."
  type        = string
  default     = ""
}

variable "control_plane_count" {
  description = "Number of control-plane nodes."
  type        = number
  default     = 3
}

variable "compute_count" {
  description = "Number of compute nodes on metal."
  type        = number
  default     = 2
}

variable "vm_hosts" {
  description = "Names of the VM hosts in MAAS over which new VMs are spread. Each VM is in its host's zone."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = length(var.vm_hosts) > 0 || (!var.lb_on_maas_vm && var.maas_vm_compute_count == 0)
    error_message = "`lb_on_maas_vm` and `maas_vm_compute_count` need at least one VM host."
  }
}

variable "lb_on_maas_vm" {
  description = "Run the load balancer on a VM of the last of `vm_hosts`, and not on metal."
  type        = bool
  default     = false
  nullable    = false
}

variable "maas_vm_compute_count" {
  description = "Number of compute nodes on VMs of `vm_hosts`, named `compute-vm-0` and so on."
  type        = number
  default     = 0
  nullable    = false

  validation {
    condition     = var.maas_vm_compute_count >= 0 && var.maas_vm_compute_count % 1 == 0
    error_message = "`maas_vm_compute_count` is a whole number that is not negative."
  }
}

variable "maas_vm_sizes" {
  description = "Those VMs' `num_cpus`, `memory` in MiB and `disk_size` in GB, for `lb` (2, 2048, 20) and `compute` (4, 8192, 120). A change replaces them."
  type = object({
    lb      = optional(object({ num_cpus = optional(number, 2), memory = optional(number, 2048), disk_size = optional(number, 20) }), {})
    compute = optional(object({ num_cpus = optional(number, 4), memory = optional(number, 8192), disk_size = optional(number, 120) }), {})
  })
  default  = {}
  nullable = false
}

variable "vm_compute_addresses" {
  description = "Addresses of compute nodes that run elsewhere, as a map by hostname, or as a list for `vm-compute-0` and so on. They join the DNS zone, the load balancer and the inventory. Those in `machine_cidr` are reserved."
  type        = any
  default     = {}

  validation {
    condition     = can([for address in var.vm_compute_addresses : cidrhost("${address}/32", 0)])
    error_message = "Give a map or a list of IPv4 or IPv6 addresses."
  }

  validation {
    condition     = !anytrue([for name in try(keys(var.vm_compute_addresses), []) : contains(concat(keys(local.role_in_maas), ["api", "api-int", "apps"]), name)])
    error_message = "A VM cannot have the name of a node that MAAS deploys, or be called api, api-int or apps."
  }
}

variable "static_ip_addresses" {
  description = "Addresses that you choose for the nodes that MAAS deploys, by hostname. The others get a free one."
  type        = map(string)
  default     = {}
}

variable "bootstrap_complete" {
  description = "Release the bootstrap node, and take it out of DNS, the inventory and the load balancer."
  type        = bool
  default     = false
}

variable "minimum_sizes" {
  description = "Fewest CPU cores and least memory in MiB of a metal node, by role: `lb`, `bootstrap`, `control-plane` or `compute`."
  type        = map(object({ num_cpus = optional(number), memory = optional(number) }))
  default     = {}
}

variable "image" {
  description = "Image of the cluster's nodes. Without it, MAAS's default, which the load balancer always gets."
  type        = string
  default     = null
}

variable "user_data" {
  description = "Cloud-init by role: `bootstrap`, `control-plane` or `compute`. It is not kept in the state, and changing it reinstalls nothing."
  type        = map(string)
  default     = {}
  sensitive   = true
  ephemeral   = true
}

variable "ssh_public_key_path" {
  description = "File of public keys for the load balancer."
  type        = string
  default     = null
}
