# Turns gpuprim.h, as preprocessed by `cc -E -dD -dI`, into one macro call per declaration for print_abi.c.
# Refuses whatever the ABI does not allow, so that nothing in the header goes unlisted.

function refuse(text, reason) {
  print "gpuprim.h: " reason ": " text > "/dev/stderr"
  refused = 1
}

function add_field(text, words) {
  if (text !~ "^(" integer "|char|float|double|" name ") [a-z][a-z0-9_]*(\\[[^]]+\\])*$") {
    refuse(text, "declare one field of a fixed-width type, with no pointer, enum, bool, union or bit field")
    return
  }
  split(text, words, /[ []/)
  print (words[2] ~ /^reserved/ ? "RESERVED" : "FIELD") "(" open_struct ", " words[2] ", " words[1] ")"
}

function add_function(text, open, head, result, parameters, count, i, signature) {
  open = index(text, "(")
  head = substr(text, 1, open - 1)
  match(head, name "$")
  result = substr(head, 1, RSTART - 2)
  if (result in structs) refuse(text, "a struct may not be returned by value")
  count = split(substr(text, open + 1, length(text) - open - 1), parameters, / ?, ?/)
  for (i = 1; i <= count; i++) {
    sub(/^ /, "", parameters[i])
    sub(/ [a-z][a-z0-9_]*$/, "", parameters[i])
    signature = signature (i > 1 ? ", " : "") parameters[i]
    sub(/^const /, "", parameters[i])
    if (parameters[i] in structs) refuse(text, "a struct may not be passed by value")
  }
  print "FUNCTION(" substr(head, RSTART) ", \"" result "(" signature ")\")"
}

function add_declaration(text, words) {
  split(text, words, " ")
  if (text ~ "^typedef struct " name " [{] ") {
    open_struct = words[3]
    structs[open_struct] = 1
    add_field(substr(text, index(text, "{") + 2))
  } else if (open_struct && text == "} " open_struct) {
    print "STRUCT(" open_struct ")"
    open_struct = ""
  } else if (open_struct) {
    add_field(text)
  } else if (text ~ "^typedef " integer " " name "$") {
    print "TYPEDEF(" words[3] ", " words[2] ")"
  } else if (text ~ "^[a-z][a-z0-9_* ]* " name "[(][^()]+[)]$") {
    add_function(text)
  } else if (text != "" && text !~ "^typedef struct " name " " name "$") {
    refuse(text, "not a gpuprim_ function, struct, opaque handle or integer typedef")
  }
}

BEGIN {
  name = "gpuprim_[a-z0-9_]+"
  integer = "u?int(8|16|32|64)_t"
}

/^# [0-9]+ "/ { in_header = /\/gpuprim\.h"/; next }
!in_header || /^#include <std(def|int)\.h>/ || /^#define GPUPRIM_(H|VERSION_[A-Z]+)( |$)/ { next }
/^#define GPUPRIM_[A-Z0-9_]+ / { print "CONSTANT(" $2 ")"; next }
/^#/ { refuse($0, "only stddef.h, stdint.h and GPUPRIM_ constants are allowed"); next }
{ code = code " " $0 }

END {
  gsub(/[ \t]+/, " ", code)
  total = split(code, declarations, ";")
  for (n = 1; n <= total; n++) {
    gsub(/^ | $/, "", declarations[n])
    add_declaration(declarations[n])
  }
  exit refused
}
