# What the installer refuses in a host.
locals {
  logins              = nonsensitive(keys(var.bmc_credentials))
  without_credentials = contains(local.logins, "default") ? [] : [for name in keys(var.hosts) : name if !contains(local.logins, name)]

  host_problems = nonsensitive(join("\n", compact(flatten([
    for name, host in var.hosts : [
      can(regex("^${local.dns_name}$", name)) && length(name) <= 253 ? "" :
      "Host ${name}: its key in `hosts` is a DNS name in lower case.",

      host.root_device == null || can(regex("^(disk/by-path/)?[^/]+$", trimprefix(host.root_device, "/dev/"))) ? "" :
      "Host ${name}: `root_device` names a device directly in /dev or in /dev/disk/by-path.",

      try(var.bmc_credentials[name].username, var.bmc_credentials.default.username, "none") != null &&
      !contains(values(try(var.bmc_credentials[name], var.bmc_credentials.default, {})), "") ? "" :
      "Host ${name}: its `username` or `password` in `bmc_credentials` is empty.",

      host.network_config == null || can(keys(local.network_configs[name])) ? "" :
      "Host ${name}: `network_config` is the text of one YAML mapping.",

      [
        for mtu in try([for interface in local.network_configs[name].interfaces : interface.mtu if can(interface.mtu)], []) :
        "Host ${name}: an `mtu` in `network_config` is a number, without quotes." if !can(regex("^\\d", jsonencode(mtu)))
      ],
    ]
  ]))))

  bmc_label = "[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?"

  # This has the drivers of older installers too.
  bmc_schemes = "ipmi|libvirt|(redfish(-virtualmedia|-uefihttp)?|(idrac|ilo5)(-redfish|-virtualmedia)?|ilo4(-virtualmedia)?|irmc|ibmc)(\\+https?)?"

  # These are apart from the others, because what comes from MAAS may be unknown until apply.
  bmc_problems = join("\n", compact(flatten([
    for name, address in local.bmc_addresses : [
      !can(regex("^(${local.bmc_schemes})://", address)) ? "Host ${name}: the installer has no driver for the scheme of its `bmc_address`." :
      var.provisioning_network != null || can(regex("^[a-z0-9]+-(virtualmedia|uefihttp)[+:]", address)) ? "" :
      "Host ${name}: without a `provisioning_network` it boots from virtual media or by UEFI HTTP, which its BMC address does not offer. Set its `bmc_scheme`.",

      can(regex("^(?i)[^/]+//(${local.bmc_label}(\\.${local.bmc_label})*|\\[[0-9a-f:.]+\\])(:\\d*)?([/?#]|$)", address)) ? "" :
      "Host ${name}: its `bmc_address` needs a DNS name, an IPv4 address or an IPv6 address in brackets, and a port that is a number.",

      var.hosts[name].boot_mode == "UEFISecureBoot" && can(regex("^(ipmi|libvirt):", address)) ?
      "Host ${name}: IPMI cannot set the `boot_mode` UEFISecureBoot. Give it a Redfish `bmc_scheme`." : "",
    ]
  ])))

  repeats = join("\n", flatten([
    for key, by_host in { boot_mac = local.boot_macs, bmc_address = local.bmc_addresses } : [
      for names in values({ for name, value in by_host : value => name... }) :
      "Hosts ${join(" and ", names)} have the same `${key}`." if length(names) > 1
    ]
  ]))
}
