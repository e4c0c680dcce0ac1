# Reads SSH public keys. `lb`, `node-pool` and `install-config` each have a copy of this folder,
# because a module that is called by its absolute path cannot reach outside its own.
locals {
  # Terraform would hide a message that depends on a sensitive value.
  content = nonsensitive(var.content == null ? "" : var.content)
  origin  = var.path == null ? "`ssh_key`" : var.path

  # Windows PowerShell's `>` writes UTF-16.
  saved = var.path == null ? local.content : try(file(pathexpand(var.path)), textdecodebase64(filebase64(pathexpand(var.path)), "UTF-16"), null)
  lines = [for line in split("\n", replace(replace(try(coalesce(local.saved), ""), "\ufeff", ""), "/\\r\\n?/", "\n")) : trimspace(line)]
  text  = join("\n", local.lines)

  # An entry is a line, or a block in the format of RFC 4716, in which PuTTYgen saves a public key.
  entries = regexall("(?sm)^---- BEGIN SSH2 PUBLIC KEY ----\\n.*?\\n---- END SSH2 PUBLIC KEY ----$|^[^#\\n][^\\n]*", local.text)

  # A block's headers have a colon, and go on in the next line after a backslash.
  blocks = {
    for entry in distinct(local.entries) : entry => {
      blob    = join("", regexall("(?m)^[A-Za-z0-9+/=]+$", replace(entry, "\\\n", "")))
      comment = try(regex("(?mi)^Comment: *\"?(.*?)\"?$", replace(entry, "\\\n", ""))[0], "")
    } if strcontains(entry, "\n")
  }

  # A block does not name the key's type, but the key itself starts with it.
  keys = [
    for entry in local.entries : try(trimspace(join(" ", [
      regex("[a-z][a-z0-9@.-]+", textdecodebase64(substr(local.blocks[entry].blob, 0, 64), "ISO-8859-1")),
      local.blocks[entry].blob,
      local.blocks[entry].comment,
    ])), entry)
  ]

  options = "([\\w-]+(=\"([^\"\\\\]|\\\\.)*\")?,?)+[ \\t]+"
  key     = "(ssh|ecdsa|sk)-[\\w@.-]+[ \\t]+[A-Za-z0-9+/]+=*"

  # A second key on a line would pass as the first one's comment.
  wrong_lines = [
    for number, key in local.keys : index(local.lines, split("\n", local.entries[number])[0]) + 1
    if !can(regex("^(${local.options})?${local.key}([ \\t].*)?$", key)) || length(regexall("(ssh|ecdsa|sk)-[\\w@.-]+[ \\t]+AAAA", key)) > 1
  ]

  # None of these quotes the file, nor a path that names no file: either may be a private key.
  problem = (
    var.path == null && local.content == "" ? "" :
    local.saved == null ? "The path of the SSH public keys names no readable file in UTF-8 or UTF-16. Give the file's path, not its content." :
    can(regex("PRIVATE KEY|PuTTY-User-Key-File|Private-Lines", local.text)) ? "${local.origin} holds a private key. Give the public one: the `.pub` file, or what PuTTYgen's \"Save public key\" writes." :
    length(local.wrong_lines) > 0 ? "Line ${local.wrong_lines[0]} of ${local.origin} is not one SSH public key. Put each on a line of its own, as in `authorized_keys`, or in a block as PuTTYgen saves it, in UTF-8 or UTF-16." :
    length(local.keys) == 0 ? "${local.origin} holds no SSH public key." : ""
  )
}
