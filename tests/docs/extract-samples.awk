# Writes each `c` or `cuda` block of Markdown pages to a file of its own in `folder`. compile-samples has the rules.

function finish() {
  if (is_fragment) print "}\nreturn 0;\n}" >file
  close(file)
  file = given = ""
}

function start(first_line) {
  is_fragment = language == "c" && first_line !~ /^#include/
  if (is_fragment) {
    print "#include <cuda.h>\n#include <gpuprim.h>\n#include <stdio.h>\nint fail(const char* message);" >file
    print "int sample(gpuprim_queue* queue, gpuprim_error error) {" >file
  }
  print given (is_fragment ? "\n{" : "") >file
  printf "#line %d \"%s\"\n", FNR, FILENAME >file
}

file != "" && /^ *```$/ { finish(); next }
file != "" { if (FNR == fence + 1) start($0); print >file; next }

/^ *<!-- given:/ { in_given = 1; sub(/^ *<!-- given:/, "") }
in_given { in_given = !sub(/-->.*/, ""); given = given $0 "\n"; next }

/^ *```(c|cuda|cpp|c\+\+|cu)$/ {
  language = $0
  sub(/^ *```/, "", language)
  fence = FNR
  name = FILENAME
  gsub(/\//, "-", name)
  file = folder "/" name "-" FNR (language == "c" ? ".c" : ".cu")
  next
}

/[^ ]/ { given = "" }
