variable "cluster_name" {
  description = "Name of the cluster, which lives at `<cluster_name>.<base_domain>`."
  type        = string
  nullable    = false

  validation {
    condition     = can(regex("^[a-z0-9]([a-z0-9-]{0,52}[a-z0-9])?$", var.cluster_name))
    error_message = "`cluster_name` is a DNS label in lower case, without dots and of at most 54 characters."
  }
}

variable "base_domain" {
  description = "The domain above the cluster's."
  type        = string
  nullable    = false
}

variable "hosts" {
  description = "The hosts by name. `machine` (system id, hostname, FQDN or MAC) takes `boot_mac` and `bmc_address` from MAAS; a host without it, such as a VM, gives both. `bmc_scheme` changes how a BMC known to MAAS is reached. `network_config` is the host's NMState, as YAML text."
  type = map(object({
    role           = string
    machine        = optional(string)
    bmc_address    = optional(string)
    bmc_scheme     = optional(string)
    boot_mac       = optional(string)
    boot_mode      = optional(string)
    root_device    = optional(string)
    network_config = optional(string)
  }))
  nullable = false

  validation {
    condition     = alltrue([for host in values(var.hosts) : contains(["master", "worker"], host.role)]) && contains(values(var.hosts)[*].role, "master")
    error_message = "A host's `role` is master or worker, and at least one is a master."
  }

  validation {
    condition     = alltrue([for host in values(var.hosts) : (host.bmc_address == null || host.bmc_scheme == null) && (host.machine != null || (host.bmc_address != null && host.boot_mac != null))])
    error_message = "A host has a `machine`, or else both `bmc_address` and `boot_mac`. It cannot have both `bmc_address` and `bmc_scheme`."
  }

  validation {
    condition     = alltrue([for host in values(var.hosts) : can(regex("^[a-z0-9+-]+://[^@\\s]+$", coalesce(host.bmc_address, "ipmi://host")))])
    error_message = "`bmc_address` is a URL without credentials, such as ipmi://192.0.2.1:623."
  }

  validation {
    condition     = alltrue([for host in values(var.hosts) : contains(["UEFI", "UEFISecureBoot", "legacy"], coalesce(host.boot_mode, "UEFI"))])
    error_message = "`boot_mode` is UEFI, UEFISecureBoot or legacy."
  }

  validation {
    condition     = !anytrue([for host in values(var.hosts) : can(regex("^([^/]*//)?(.*@)?(\\d+\\.)*0\\d+(\\.\\d+)*(:\\d+)?(/|$)", host.bmc_address))])
    error_message = "A host's `bmc_address` has an address with leading zeros, which some programs read as octal. Remove them."
  }
}

variable "bmc_credentials" {
  description = "BMC logins by host name, or as `default`. MAAS's copies are never read. Without a `password`, add it to the file yourself."
  type        = map(object({ username = string, password = optional(string) }))
  nullable    = false
  sensitive   = true
}

variable "verify_bmc_certificates" {
  description = "Have the installer check the TLS certificates of Redfish BMCs. Turn it off for self-signed ones."
  type        = bool
  default     = true
  nullable    = false
}

variable "machine_cidrs" {
  description = "The hosts' network, or for dual stack one of each family. The first is the cluster's primary family."
  type        = list(string)
  nullable    = false

  validation {
    condition     = can([for cidr in var.machine_cidrs : cidrhost(cidr, 0)]) && length(var.machine_cidrs) > 0
    error_message = "`machine_cidrs` lists networks such as 192.0.2.0/24 or 2001:db8::/64."
  }

  validation {
    condition     = length(distinct([for cidr in var.machine_cidrs : strcontains(cidr, ":")])) == length(var.machine_cidrs)
    error_message = "`machine_cidrs` has at most one network of each family."
  }

  validation {
    condition     = !can(regex("\\b0\\d+\\.|\\.0\\d", jsonencode(var.machine_cidrs)))
    error_message = "`machine_cidrs` has an address with leading zeros, which some programs read as octal. Remove them."
  }
}

variable "api_vips" {
  description = "The API's address in each of `machine_cidrs`, in that order."
  type        = list(string)
  nullable    = false

  validation {
    condition     = length(var.api_vips) == length(var.machine_cidrs) && try(alltrue([for index, cidr in var.machine_cidrs : cidrhost("${var.api_vips[index]}/${split("/", cidr)[1]}", 0) == cidrhost(cidr, 0)]), false)
    error_message = "Give one address in each of ${join(" and ", var.machine_cidrs)}, in that order."
  }

  validation {
    condition     = !can(regex("\\b0\\d+\\.|\\.0\\d", jsonencode(var.api_vips)))
    error_message = "`api_vips` has an address with leading zeros, which some programs read as octal. Remove them."
  }
}

variable "ingress_vips" {
  description = "The ingress address in each of `machine_cidrs`, in that order."
  type        = list(string)
  nullable    = false

  validation {
    condition     = length(var.ingress_vips) == length(var.machine_cidrs) && try(alltrue([for index, cidr in var.machine_cidrs : cidrhost("${var.ingress_vips[index]}/${split("/", cidr)[1]}", 0) == cidrhost(cidr, 0)]), false)
    error_message = "Give one address in each of ${join(" and ", var.machine_cidrs)}, in that order."
  }

  validation {
    condition     = length(setintersection([for vips in [var.api_vips, var.ingress_vips] : [for vip in vips : try(cidrhost("${vip}/128", 0), vip)]]...)) == 0
    error_message = "The API and ingress need different addresses."
  }

  validation {
    condition     = !can(regex("\\b0\\d+\\.|\\.0\\d", jsonencode(var.ingress_vips)))
    error_message = "`ingress_vips` has an address with leading zeros, which some programs read as octal. Remove them."
  }
}

variable "network_type" {
  description = "The cluster's network plugin."
  type        = string
  default     = "OVNKubernetes"
  nullable    = false
}

variable "cluster_networks" {
  description = "The pod and service networks of each family. Only the families of `machine_cidrs` are used."
  type = object({
    ipv4 = optional(object({ pods = optional(string, "10.132.0.0/14"), host_prefix = optional(number, 23), services = optional(string, "172.30.0.0/16") }), {})
    ipv6 = optional(object({ pods = optional(string, "fd01::/48"), host_prefix = optional(number, 64), services = optional(string, "fd02::/112") }), {})
  })
  default  = {}
  nullable = false

  validation {
    condition = alltrue(flatten([
      for family, networks in var.cluster_networks : [for cidr in [networks.pods, networks.services] : can(cidrhost(cidr, 0)) && strcontains(cidr, ":") == (family == "ipv6")]
    ]))
    error_message = "`pods` and `services` are networks of the family that they are listed under."
  }

  validation {
    condition     = !can(regex("\\b0\\d+\\.|\\.0\\d", jsonencode(var.cluster_networks)))
    error_message = "`cluster_networks` has an address with leading zeros, which some programs read as octal. Remove them."
  }
}

variable "provisioning_network" {
  description = "The network on which the hosts boot by PXE, and their NIC on it. The installer runs DHCP there, unless `managed` is false. Without it the network is disabled, and every BMC must offer virtual media."
  type = object({
    bridge    = optional(string, "provisioning")
    cidr      = optional(string)
    interface = optional(string)
    managed   = optional(bool, true)
  })
  default = null

  validation {
    condition     = alltrue([for cidr in compact(var.provisioning_network[*].cidr) : can(cidrhost(cidr, 0))])
    error_message = "`cidr` is a network such as 172.22.0.0/24."
  }

  validation {
    condition     = !can(regex("\\b0\\d+\\.|\\.0\\d", var.provisioning_network.cidr))
    error_message = "`provisioning_network` has an address with leading zeros, which some programs read as octal. Remove them."
  }
}

variable "cluster_provisioning_ip" {
  description = "Address of the cluster's provisioning service: on the provisioning network, or without one on the hosts' network."
  type        = string
  default     = null

  validation {
    condition     = var.cluster_provisioning_ip == null || can(cidrhost("${var.cluster_provisioning_ip}/32", 0))
    error_message = "`cluster_provisioning_ip` is an IPv4 or IPv6 address, without a prefix length."
  }

  validation {
    condition     = !can(regex("\\b0\\d+\\.|\\.0\\d", var.cluster_provisioning_ip))
    error_message = "`cluster_provisioning_ip` has an address with leading zeros, which some programs read as octal. Remove them."
  }
}

variable "external_bridge" {
  description = "The installer host's bridge to the hosts' network."
  type        = string
  default     = "baremetal"
  nullable    = false
}

variable "libvirt_uri" {
  description = "Where the bootstrap VM runs, such as `qemu+ssh://root@host/system`. Without it, on the installer's host."
  type        = string
  default     = null

  validation {
    condition     = !can(regex("^([^/]*//)?(.*@)?(\\d+\\.)*0\\d+(\\.\\d+)*(:\\d+)?(/|$)", var.libvirt_uri))
    error_message = "`libvirt_uri` has an address with leading zeros, which some programs read as octal. Remove them."
  }
}

variable "bootstrap" {
  description = "The bootstrap VM's addresses and MACs. `external_ip` needs `external_gateway`, and should have `external_dns`, the address of a resolver."
  type = object({
    external_ip      = optional(string)
    external_dns     = optional(string)
    external_gateway = optional(string)
    external_mac     = optional(string)
    provisioning_ip  = optional(string)
    provisioning_mac = optional(string)
  })
  default  = {}
  nullable = false

  validation {
    condition     = (var.bootstrap.external_ip == null) == (var.bootstrap.external_gateway == null)
    error_message = "Give `external_ip` and `external_gateway` together."
  }

  validation {
    condition     = var.bootstrap.external_dns == null || var.bootstrap.external_ip != null
    error_message = "`external_dns` needs `external_ip`."
  }

  validation {
    condition     = alltrue([for address in compact([var.bootstrap.external_dns, var.bootstrap.external_ip, var.bootstrap.external_gateway, var.bootstrap.provisioning_ip]) : can(cidrhost("${address}/32", 0))])
    error_message = "`external_ip`, `external_gateway`, `external_dns` and `provisioning_ip` are IPv4 or IPv6 addresses, without a prefix length."
  }

  validation {
    condition     = !can(regex("\\b0\\d+\\.|\\.0\\d", jsonencode([var.bootstrap.external_dns, var.bootstrap.external_ip, var.bootstrap.external_gateway, var.bootstrap.provisioning_ip])))
    error_message = "`bootstrap` has an address with leading zeros, which some programs read as octal. Remove them."
  }
}

variable "proxy" {
  description = "An HTTP proxy. `https` defaults to `http`, and `no_proxy` to `machine_cidrs`."
  type = object({
    http     = string
    https    = optional(string)
    no_proxy = optional(list(string))
  })
  default   = null
  sensitive = true

  validation {
    condition     = !anytrue([for url in flatten([for proxy in var.proxy[*] : [proxy.http, proxy.https, coalesce(proxy.no_proxy, [])]]) : can(regex("^([^/]*//)?(.*@)?(\\d+\\.)*0\\d+(\\.\\d+)*(:\\d+)?(/|$)", url))])
    error_message = "`proxy` has an address with leading zeros, which some programs read as octal. Remove them."
  }
}

variable "trusted_certificates" {
  description = "Further certificate authorities to trust, each in PEM."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for pem in var.trusted_certificates : strcontains(pem, "-----BEGIN CERTIFICATE-----") && !strcontains(pem, "PRIVATE KEY")])
    error_message = "Each entry holds certificates in PEM, and no private key."
  }
}

variable "image_mirrors" {
  description = "Mirror repositories, by the repository that they stand in for."
  type        = map(list(string))
  default     = {}
  nullable    = false
}

variable "fips" {
  description = "Install in FIPS mode."
  type        = bool
  default     = false
  nullable    = false
}

variable "pull_secret" {
  description = "The pull secret, as JSON. Without it, add `pullSecret` to the file yourself."
  type        = string
  default     = null
  sensitive   = true
}

variable "ssh_key" {
  description = "Public keys for the `core` user: the text of a `.pub` or `authorized_keys` file, or what PuTTYgen saves."
  type        = string
  default     = null
}
