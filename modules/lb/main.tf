module "ssh_keys" {
  source = "./ssh-keys"

  path = var.ssh_public_key_path
}

locals {
  hosts = {
    for address in distinct(concat([var.lb_ip_address], var.api_backend_addresses, var.ingress_backend_addresses)) :
    address => strcontains(address, ":") ? "[${address}]" : address
  }

  services = [
    { name = "api", port = 6443, backends = var.api_backend_addresses, has_readyz = true },
    { name = "machine-config", port = 22623, backends = var.api_backend_addresses, has_readyz = false },
    { name = "ingress-http", port = 80, backends = var.ingress_backend_addresses, has_readyz = false },
    { name = "ingress-https", port = 443, backends = var.ingress_backend_addresses, has_readyz = false },
  ]

  haproxy_config = templatefile("${path.module}/haproxy.cfg.tftpl", {
    address  = var.lb_ip_address
    hosts    = local.hosts
    services = local.services
  })

  cloud_config = merge(
    {
      package_update = true
      packages       = ["haproxy"]
      write_files = [
        { path = "/usr/local/sbin/update-haproxy", permissions = "0755", content = file("${path.module}/update-haproxy.sh") },
        { path = "/etc/haproxy/first-boot.cfg", permissions = "0644", content = local.haproxy_config },
      ]
      runcmd = ["/usr/local/sbin/update-haproxy < /etc/haproxy/first-boot.cfg"]
    },
    length(module.ssh_keys.keys) == 0 ? {} : { ssh_authorized_keys = module.ssh_keys.keys },
  )
}
