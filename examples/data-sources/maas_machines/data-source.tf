data "maas_machines" "free" {
  status = "Ready"
  zone   = "zone-a"
}

output "free" {
  value = data.maas_machines.free.machines[*].hostname
}
