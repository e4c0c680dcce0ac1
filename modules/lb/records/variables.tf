variable "zone_id" {
  description = "The domain that `lb` has as `cluster_domain`: the `zone_id` output of `cluster-domain`."
  type        = string
  nullable    = false
}

variable "records" {
  description = "The `backend_records` output of `lb`."
  type        = map(string)
  nullable    = false
}
