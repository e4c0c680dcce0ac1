locals {
  users = { for user in var.admin_users : user.name => user }

  key_files = {
    for name, user in local.users : name => pathexpand("${var.keys_repo_path}/ssh/${name}.pub")
    if user.key == null && var.keys_repo_path != null
  }

  ssh_keys = {
    for name, user in local.users : name => [
      for line in split("\n", try(coalesce(user.key), file(local.key_files[name]), "")) : trimspace(line)
      if can(regex("^\\s*[^#\\s]", line))
    ]
  }
}

resource "maas_user" "admin" {
  for_each = local.users

  name            = each.key
  email           = each.value.email
  is_admin        = true
  keep_on_destroy = var.keep_on_destroy

  # The role's password can be guessed from the name. This one is random, and is stored nowhere.
  password_wo = try(var.user_passwords[each.key], uuid())
}

resource "maas_ssh_keys" "admin" {
  for_each = { for name, keys in local.ssh_keys : name => keys if length(keys) > 0 }

  user            = maas_user.admin[each.key].id
  keys            = each.value
  keep_on_destroy = var.keep_on_destroy
}

check "key_files" {
  assert {
    condition     = alltrue([for path in values(local.key_files) : fileexists(path)])
    error_message = "These users get no SSH key, since `keys_repo_path` has no ssh/NAME.pub for them: ${join(", ", [for name, path in local.key_files : name if !fileexists(path)])}. Clone the keys there, or give each a `key`."
  }
}
