/* Prints the ABI that a strict C99 compiler sees in gpuprim.h, in the form of abi.txt. Fails on hidden padding. */
#include "gpuprim.h"

#include <stdio.h>

#define SIZE_OF(parent, field) sizeof(((parent*)0)->field)

/* A reserved field takes up room but is not listed, so that it can be given a name later. */
#define RESERVED(parent, field, type) field_bytes += SIZE_OF(parent, field);
#define FIELD(parent, field, type) \
  RESERVED(parent, field, type)    \
  printf("field " #parent " " #field " %zu %zu " #type "\n", offsetof(parent, field), SIZE_OF(parent, field));
#define STRUCT(name) end_struct(#name, sizeof(name));
#define CONSTANT(name) printf("constant " #name " %.0Lf\n", (long double)(name)); /* Exact for all 64-bit integers. */
#define TYPEDEF(name, type) puts("typedef " #name " " #type);
#define FUNCTION(name, signature) puts("function " #name " " signature);

static size_t field_bytes = 0;
static int padded = 0;

static void end_struct(const char* name, size_t size) {
  printf("struct %s %zu\n", name, size);
  if (field_bytes != size) {
    fprintf(stderr, "%s has %zu bytes of hidden padding: add a reserved field\n", name, size - field_bytes);
    padded = 1;
  }
  field_bytes = 0;
}

int main(void) {
#include "declarations.inc"
  return padded;
}
