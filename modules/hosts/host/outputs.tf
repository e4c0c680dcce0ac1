output "machine" {
  description = "The host as it is registered."
  value = {
    system_id    = maas_machine.this.id
    fqdn         = maas_machine.this.fqdn
    boot_mac     = local.boot_mac
    ip_addresses = compact(values(local.links)[*].ip)
    bmc_address  = local.bmc_address
    power_type   = one(maas_power.this[*].effective_power_type)
  }

  depends_on = [maas_interface_vlan.this, maas_interface_link.native, maas_interface_link.tagged]
}
