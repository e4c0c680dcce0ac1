# Of a key that a mapping has twice, yamldecode() silently keeps the last. To find those, each key
# gets its position as a suffix, and the parser itself says which are in one mapping.
locals {
  # Windows PowerShell's `>` writes UTF-16, which starts with the bytes FF FE or FE FF.
  text  = can(regex("^(//[4-7]|/v[89+/])", filebase64(var.path))) ? textdecodebase64(filebase64(var.path), "UTF-16") : file(var.path)
  value = yamldecode(local.text)

  # A character that no inventory has marks the end of each quoted key, and then of each plain one.
  mark = "\ue000"
  marked = replace(
    replace(local.text, "/([^\\s\\\\\"'])([\"'][ \\t]*:)/", "$${1}${local.mark}$${2}"),
    "/([^\\s\"'])([ \\t]*:(\\s|$))/", "$${1}${local.mark}$${2}",
  )

  # `name` becomes `name~12.1~` for the first key on line 12.
  numbered = join("\n", [
    for row, line in split("\n", local.marked) :
    join("", [for column, part in split(local.mark, line) : column == 0 ? part : "~${row + 1}.${column}~${part}"])
  ])

  # Beside each numbered key goes `~name`, whose value names it. Decoding that drops all but one
  # `~name` of each repeated key.
  json      = jsonencode(yamldecode(local.numbered))
  witnessed = replace(local.json, "/\"((?:[^\"\\\\]|\\\\.)*)(~\\d+\\.\\d+~)\":/", "\"~$${1}\":\"$${2}$${1}\",\"$${1}$${2}\":")
  witness   = ":\"~(\\d+)\\.(\\d+)~((?:[^\"\\\\]|\\\\.)*)\""
  dropped   = setsubtract(regexall(local.witness, local.witnessed), regexall(local.witness, jsonencode(yamldecode(local.witnessed))))

  # `<<` merges another mapping in, and loses nothing when it is repeated.
  repeated = [for key in local.dropped : "`${key[2]}` (line ${key[0]})" if jsondecode("\"${key[2]}\"") != "<<"]
}
