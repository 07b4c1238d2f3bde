# Turns abi.txt into a Go program that holds each constant, offset and size against what cgo makes of gpuprim.h.

BEGIN {
  print "package main\n\n// #cgo pkg-config: gpuprim\n// #include <gpuprim.h>\nimport \"C\"\nimport (\"fmt\"; \"os\"; \"unsafe\")"
  print "func main() {\nchecked, verdict := 0, \"PASS\""
  print "check := func(line string, holds bool) {"
  print "checked++\nif !holds { verdict = \"FAIL\"; fmt.Println(\"cgo disagrees with:\", line) }\n}"
}

$1 == "constant" { print "check(\"" $0 "\", C." $2 " == " $3 ")" }
$1 == "typedef" { print "check(\"" $0 "\", unsafe.Sizeof(C." $2 "(0)) == unsafe.Sizeof(C." $3 "(0)))" }
$1 == "function" { print "check(\"function " $2 "\", C." $2 " != nil)" }
$1 == "struct" { size[$2] = $3 }
$1 == "field" {
  field = "(C." $2 "{})." ($3 ~ /^(select|type|range|map|func|default)$/ ? "_" : "") $3
  print "check(\"" $0 "\", unsafe.Offsetof(" field ") == " $4 " && unsafe.Sizeof(" field ") == " $5 ")"
}

END {
  for (name in size) print "check(\"struct " name "\", unsafe.Sizeof(C." name "{}) == " size[name] ")"
  print "fmt.Printf(\"--- %s: TestABI (%d lines)\\n\", verdict, checked)\nif verdict != \"PASS\" { os.Exit(1) }\n}"
}
