resource "maas_dns_domain" "this" {
  name          = var.cluster_domain
  ttl           = var.ttl
  authoritative = true

  lifecycle {
    precondition {
      condition     = var.base_domain == null ? true : endswith(var.cluster_domain, ".${var.base_domain}")
      error_message = "${var.cluster_domain} is not below `base_domain`."
    }
  }
}

# An address record's name is one label, so the addresses behind `*.apps` need a domain of their own.
resource "maas_dns_domain" "apps" {
  name          = "apps.${maas_dns_domain.this.name}"
  ttl           = var.ttl
  authoritative = true
}
