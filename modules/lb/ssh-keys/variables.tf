variable "path" {
  description = "The file of public keys. Without it or `content`, there are none."
  type        = string
  default     = null
}

variable "content" {
  description = "The text of such a file, in place of `path`. Messages call it `ssh_key`."
  type        = string
  default     = null
}
