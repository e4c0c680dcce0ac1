output "mac" {
  # 52:54:00:a0:00:01
  value = provider::maas::normalize_mac("52-54-00-A0-00-01")
}
