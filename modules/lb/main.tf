module "ssh_keys" {
  source = "./ssh-keys"

  path = var.ssh_public_key_path
}

locals {
  hosts = {
    for address in distinct(concat([var.lb_ip_address], var.api_backend_addresses, var.ingress_backend_addresses)) :
    address => strcontains(address, ":") ? "[${address}]" : address
  }

  # cidrhost() gives an IPv6 address in its one canonical spelling.
  canonical = { for address in keys(local.hosts) : address => cidrhost("${address}/${strcontains(address, ":") ? 128 : 32}", 0) }

  follows_dns = var.cluster_domain != null

  # Each key is the name of a DNS record, whose underscore keeps it apart from every hostname.
  pools = {
    _api-backends     = sort(distinct(var.api_backend_addresses))
    _ingress-backends = sort(distinct(var.ingress_backend_addresses))
  }

  services = [
    { name = "api", port = 6443, pool = "_api-backends", has_readyz = true },
    { name = "machine-config", port = 22623, pool = "_api-backends", has_readyz = false },
    { name = "ingress-http", port = 80, pool = "_ingress-backends", has_readyz = false },
    { name = "ingress-https", port = 443, pool = "_ingress-backends", has_readyz = false },
  ]

  haproxy_config = templatefile("${path.module}/haproxy.cfg.tftpl", {
    address  = var.lb_ip_address
    domain   = var.cluster_domain
    hosts    = local.hosts
    pools    = local.pools
    services = local.services
  })

  follower_files = [
    { path = "/usr/local/sbin/follow-backends", permissions = "0755", content = file("${path.module}/follow-backends.sh") },
    { path = "/etc/systemd/system/follow-backends.service", permissions = "0644", content = file("${path.module}/follow-backends.service") },
  ]

  cloud_config = merge(
    {
      package_update = true
      packages       = concat(["haproxy"], local.follows_dns ? ["bind9-dnsutils"] : [])
      write_files = concat([
        { path = "/usr/local/sbin/update-haproxy", permissions = "0755", content = file("${path.module}/update-haproxy.sh") },
        { path = "/etc/haproxy/first-boot.cfg", permissions = "0644", content = local.haproxy_config },
      ], local.follows_dns ? local.follower_files : [])
      runcmd = concat(
        ["/usr/local/sbin/update-haproxy < /etc/haproxy/first-boot.cfg"],
        local.follows_dns ? ["systemctl enable --now follow-backends"] : [],
      )
    },
    length(module.ssh_keys.keys) == 0 ? {} : { ssh_authorized_keys = module.ssh_keys.keys },
  )
}
