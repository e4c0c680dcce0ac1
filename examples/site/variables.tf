variable "image_server" {
  description = "URL of the SimpleStreams server or mirror that images come from."
  type        = string
  default     = "http://images.maas.io/ephemeral-v3/stable/"
}

variable "keyring_filename" {
  description = "The keyring for that server, on the region controller. Without `/snap/maas/current` if MAAS is not a snap."
  type        = string
  default     = "/snap/maas/current/usr/share/keyrings/ubuntu-cloudimage-keyring.gpg"
}

variable "releases" {
  description = "The Ubuntu releases to import, each with its architectures. Include the one that MAAS commissions with."
  type        = map(set(string))
  default     = { jammy = ["amd64"], noble = ["amd64"] }
}

variable "rack_controller" {
  description = "Hostname of the rack controller that serves DHCP."
  type        = string
}

variable "boot_cidr" {
  description = "The subnet that machines boot on. MAAS knows it already, since that rack controller is on it."
  type        = string
}

variable "dynamic_range" {
  description = "The first and the last host number, in that subnet, of the addresses for machines that enlist and commission."
  type        = tuple([number, number])
  default     = [190, 250]
}

variable "settings" {
  description = "MAAS's settings by name, such as `upstream_dns`, `ntp_servers` or `default_distro_series`."
  type        = map(string)
  default     = {}
}

variable "ssh_keys" {
  description = "Public keys that can log in to the machines that the API key's user deploys."
  type        = set(string)
  default     = []
}
