output "addresses" {
  description = "Each host's address on the front network."
  value       = module.rack.addresses
}
