module "ssh_keys" {
  source = "./ssh-keys"

  content = var.ssh_key
}

locals {
  machine_cidrs = [for cidr in var.machine_cidrs : cidrsubnet(cidr, 0, 0)]
  networks      = [for cidr in var.machine_cidrs : var.cluster_networks[strcontains(cidr, ":") ? "ipv6" : "ipv4"]]

  proxy_urls = var.proxy == null ? [] : [
    for url in [var.proxy.http, coalesce(var.proxy.https, var.proxy.http)] : strcontains(url, "://") ? url : "http://${url}"
  ]

  # Here and below, a null leaves its key out.
  platform = {
    hosts          = local.hosts
    apiVIPs        = var.api_vips
    ingressVIPs    = var.ingress_vips
    externalBridge = var.external_bridge
    libvirtURI     = var.libvirt_uri

    provisioningNetwork          = var.provisioning_network == null ? "Disabled" : var.provisioning_network.managed ? "Managed" : "Unmanaged"
    provisioningBridge           = one(var.provisioning_network[*].bridge)
    provisioningNetworkCIDR      = one(var.provisioning_network[*].cidr)
    provisioningNetworkInterface = one(var.provisioning_network[*].interface)
    clusterProvisioningIP        = var.cluster_provisioning_ip

    bootstrapProvisioningIP        = var.bootstrap.provisioning_ip
    bootstrapExternalStaticIP      = var.bootstrap.external_ip
    bootstrapExternalStaticGateway = var.bootstrap.external_gateway
    bootstrapExternalStaticDNS     = var.bootstrap.external_dns
    externalMACAddress             = one([for mac in var.bootstrap.external_mac[*] : provider::maas::normalize_mac(mac)])
    provisioningMACAddress         = one([for mac in var.bootstrap.provisioning_mac[*] : provider::maas::normalize_mac(mac)])
  }

  install_config = {
    apiVersion   = "v1"
    baseDomain   = var.base_domain
    metadata     = { name = var.cluster_name }
    controlPlane = { name = "master", replicas = length(local.masters) }
    compute      = [{ name = "worker", replicas = length(local.workers) }]
    platform     = { baremetal = { for key, value in local.platform : key => value if value != null } }

    networking = {
      networkType    = var.network_type
      machineNetwork = [for cidr in local.machine_cidrs : { cidr = cidr }]
      clusterNetwork = [for network in local.networks : { cidr = network.pods, hostPrefix = network.host_prefix }]
      serviceNetwork = local.networks[*].services
    }

    proxy = var.proxy == null ? null : {
      httpProxy  = local.proxy_urls[0]
      httpsProxy = local.proxy_urls[1]
      noProxy    = join(",", coalesce(var.proxy.no_proxy, local.machine_cidrs))
    }

    additionalTrustBundle = length(var.trusted_certificates) == 0 ? null : join("", [for pem in var.trusted_certificates : "${trimspace(pem)}\n"])
    imageDigestSources    = length(var.image_mirrors) == 0 ? null : [for source, mirrors in var.image_mirrors : { source = source, mirrors = mirrors }]
    fips                  = var.fips ? true : null
    pullSecret            = var.pull_secret
    sshKey                = length(module.ssh_keys.keys) == 0 ? null : join("\n", module.ssh_keys.keys)
  }
}
