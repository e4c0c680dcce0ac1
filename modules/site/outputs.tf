output "fabric_ids" {
  description = "Fabric ids by name."
  value       = { for name, fabric in maas_fabric.this : name => fabric.id }
}

output "vlan_ids" {
  description = "VLAN ids by `FABRIC/VID`."
  value       = { for key, vlan in local.vlans : key => maas_vlan.this[vlan.address].id }
}

output "subnet_ids" {
  description = "Subnet ids by CIDR."
  value       = { for cidr, subnet in maas_subnet.this : cidr => subnet.id }
}

output "space_ids" {
  description = "Space ids by name."
  value       = { for name, space in maas_space.this : name => space.id }
}

output "domain_ids" {
  description = "Domain ids by name."
  value       = { for name, domain in maas_dns_domain.this : name => domain.id }
}

output "vlans" {
  description = "Every VLAN, the untagged ones included, with its subnets: the `vlans` of the `hosts` module. Whatever uses it waits for the whole site."
  value = concat(
    [
      for name in distinct(var.maas_networking[*].fabric) :
      { fabric = name, vid = 0, original_vid = 0, id = maas_fabric.this[name].default_vlan_id, subnet_ids = {} }
      if !can(local.vlans["${name}/0"])
    ],
    [
      for key, vlan in local.vlans : {
        fabric       = vlan.fabric
        vid          = vlan.vid
        original_vid = coalesce(vlan.original_vid, vlan.vid)
        id           = maas_vlan.this[vlan.address].id
        subnet_ids   = { for cidr, subnet in local.subnets : cidr => maas_subnet.this[cidr].id if subnet.vlan == key }
      }
    ],
  )

  depends_on = [maas_dns_domain.this, maas_iprange.reserved, maas_iprange.dynamic, maas_vlan_dhcp.this]
}
