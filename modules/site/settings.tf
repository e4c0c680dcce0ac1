locals {
  settings = {
    # MAAS shows the servers with spaces between them.
    ntp_servers       = var.maas_ntp_servers == null ? null : join(" ", regexall("[^\\s,]+", join(" ", flatten([var.maas_ntp_servers]))))
    ntp_external_only = tostring(var.maas_ntp_external_only)
    kernel_opts       = var.global_kernel_opt
  }
}

resource "maas_configuration" "this" {
  for_each = { for key, value in local.settings : key => value if value != null }

  key             = each.key
  value           = each.value
  keep_on_destroy = var.keep_on_destroy
}
