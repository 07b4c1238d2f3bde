// How the C++ examples handle errors: they print the message and exit.
#pragma once

#include <gpuprim.h>

#include <cstdio>
#include <cstdlib>

[[noreturn]] inline void fail(const char* message) {
  std::fprintf(stderr, "%s\n", message);
  std::exit(EXIT_FAILURE);
}

// Calls a function of gpuprim.h with all its arguments but the last.
template <class Function, class... Arguments>
void call(Function function, Arguments... arguments) {
  gpuprim_error error;
  if (function(arguments..., &error) != GPUPRIM_OK) fail(error.message);
}
