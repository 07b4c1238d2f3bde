/* A libcuda.so.1 that cannot start. The environment says how it fails. */
#include <stdlib.h>

static int setting(const char* name) {
  const char* text = getenv(name);
  return text != NULL ? (int)strtol(text, NULL, 10) : 0;
}

/* NOLINTBEGIN(readability-identifier-naming) */
int cuDriverGetVersion(int* version) {
  *version = setting("FAKE_VERSION");
  return setting("FAKE_VERSION_RESULT");
}

int cuInit(unsigned flags) {
  (void)flags;
  return setting("FAKE_INIT_RESULT");
}

int cuGetErrorString(int error, const char** text) {
  (void)error;
  *text = "the fake driver's reason";
  return 0;
}
/* NOLINTEND(readability-identifier-naming) */
