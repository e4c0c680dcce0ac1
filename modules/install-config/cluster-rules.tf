# What the installer refuses in the settings of the whole cluster.
locals {
  dns_name   = "[a-z0-9]([a-z0-9-]*[a-z0-9])?(\\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*"
  repository = "(?i:${local.dns_name}|\\[[0-9a-f:]+\\])(:\\d+)?(/[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*)*"
  url_login  = "([A-Za-z0-9._~!$&'()*+,;=:@-]|%[0-9A-Fa-f]{2})*"

  bootstrap_macs = { external_mac = local.platform.externalMACAddress, provisioning_mac = local.platform.provisioningMACAddress }
  trust_bundle   = join("\n", var.trusted_certificates)

  cluster_problems = nonsensitive(join("\n", compact(flatten([
    can(regex("^${local.dns_name}\\.?$", var.base_domain)) && length(trimsuffix("${var.cluster_name}.${var.base_domain}", ".")) <= 253 ? "" :
    "`base_domain` is a DNS name in lower case, and with `cluster_name` has at most 253 characters.",

    var.libvirt_uri == null || var.libvirt_uri == "" || can(regex("^[A-Za-z][A-Za-z0-9+.-]*:", var.libvirt_uri)) ? "" :
    "`libvirt_uri` starts with a scheme, as qemu:///system does.",

    [for key, mac in local.bootstrap_macs : "`bootstrap.${key}` is a multicast address." if can(regex("^.[13579bdf]", mac))],

    local.bootstrap_macs.external_mac != null && local.bootstrap_macs.external_mac == local.bootstrap_macs.provisioning_mac ?
    "`bootstrap.external_mac` and `bootstrap.provisioning_mac` must differ." : "",

    # The installer looks at the first key alone.
    !var.fips || length(module.ssh_keys.keys) == 0 || can(regex("(^|\\s)(ssh-rsa|ecdsa-sha2-nistp\\d+)\\s", module.ssh_keys.keys[0])) ? "" :
    "With `fips`, the first key of `ssh_key` is RSA or ECDSA.",

    # The base64 of a certificate starts with MI.
    length(regexall("-----BEGIN ", local.trust_bundle)) == length(regexall("-----BEGIN CERTIFICATE-----\\s+MI[A-Za-z0-9+/=\\s]+-----END CERTIFICATE-----", local.trust_bundle)) &&
    can(regex("(^|-----END CERTIFICATE-----)\\s*$", local.trust_bundle)) ? "" :
    "`trusted_certificates` has a PEM block that is not a whole certificate, or text after the last one.",

    [
      for name in distinct(flatten([for source, mirrors in var.image_mirrors : [source, mirrors]])) :
      "`image_mirrors`: ${jsonencode(name)} is not a registry or a repository in one, without a scheme, a tag or a digest."
      if !can(regex("^${local.repository}$", name)) || (can(regex("^[a-z0-9-]+/", name)) && !can(regex("^localhost/", name)))
    ],
  ]))))

  # None of these quotes a value, since each may hold a password.
  secret_problems = nonsensitive(join("\n", compact(flatten([
    var.pull_secret == null || try(
      length(keys(jsondecode(var.pull_secret).auths)) > 0 && alltrue([for login in jsondecode(var.pull_secret).auths : can(login.auth) || can(login.credsStore)]),
      false,
    ) ? "" : "`pull_secret` is JSON whose `auths` has at least one registry, each with `auth` or `credsStore`.",

    [
      for number, url in local.proxy_urls : [
        can(regex("^(?i)${["http", "https?"][number]}://(${local.url_login}@)?(\\[[0-9a-f:.]+\\]|[^/?#@:\\s]+)(:\\d*)?([/?]|$)", url)) ? "" :
        "`proxy.${["http", "https"][number]}` is a URL that starts with ${["http://", "http:// or https://"][number]}, with any special character of its password percent-encoded.",

        [
          for entry in local.cidrs : "`proxy.${["http", "https"][number]}` is inside ${entry.key}."
          if entry.kind == "cluster" && try(cidrhost("${trim(regex("//(?:[^/]*@)?(\\[.*\\]|[^/:?]*)", url)[0], "[]")}/${entry.prefix}", 0) == entry.first, false)
        ],
      ]
    ],

    [
      for text in compact([try(local.install_config.proxy.noProxy, "")]) :
      "`proxy.no_proxy` is `*` alone, or addresses, networks and domains in lower case. Write `.example.com` for `*.example.com`."
      if text != "*" && !alltrue([
        for entry in split(",", text) : can(regex("^\\.?${local.dns_name}\\.?$", entry)) || can(cidrhost(entry, 0)) || can(cidrhost("${entry}/32", 0))
      ])
    ],
  ]))))
}
