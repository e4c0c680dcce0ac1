# These only warn, because some versions of the installer accept them.
locals {
  ovn_overlaps = [for overlap in local.overlaps : overlap.text if contains(["machine ovn", "cluster ovn"], overlap.kinds)]
}

check "every_installer_accepts_it" {
  assert {
    condition     = !contains(["openshiftsdn", "kuryr"], lower(var.network_type))
    error_message = "Newer installers refuse the `network_type` ${var.network_type}. Use OVNKubernetes."
  }

  assert {
    condition     = length(local.ovn_overlaps) == 0
    error_message = "Newer installers refuse this: ${join(" ", local.ovn_overlaps)}"
  }

  assert {
    condition     = var.bootstrap.external_dns != null ? true : var.bootstrap.external_ip == null
    error_message = "Some installers refuse `bootstrap.external_ip` without `bootstrap.external_dns`."
  }

  assert {
    condition     = length(local.masters) != 2
    error_message = "Newer installers refuse two masters without fencing credentials, which this module does not write. Use one or three."
  }
}
