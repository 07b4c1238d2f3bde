// Calling the C ABI from tests: EXPECT_THAT(call(gpuprim_gemm, queue, &args), Succeeds()).
#pragma once

#include <gmock/gmock.h>

#include <ostream>
#include <stdexcept>
#include <string>

#include "gpuprim.h"

namespace gpuprim::test {

struct Outcome {
  gpuprim_status status;
  std::string message;
};

inline std::ostream& operator<<(std::ostream& out, const Outcome& outcome) {
  return out << gpuprim_status_name(outcome.status) << ": " << outcome.message;
}

// Appends the error argument.
template <class Function, class... Arguments>
Outcome call(Function function, Arguments&&... arguments) {
  gpuprim_error error{};
  const gpuprim_status status = function(arguments..., &error);
  return {status, error.message};
}

// For set-up steps: a failure throws, which fails the test.
template <class Function, class... Arguments>
void must(Function function, Arguments&&... arguments) {
  const Outcome outcome = call(function, arguments...);
  if (outcome.status != GPUPRIM_OK) throw std::runtime_error(testing::PrintToString(outcome));
}

MATCHER(Succeeds, "") { return arg.status == GPUPRIM_OK; }
MATCHER_P2(FailsWith, status, text, "") { return arg.status == status && arg.message.find(text) != std::string::npos; }
MATCHER_P(IsRefusedWith, text, "") {
  return arg.status == GPUPRIM_ERROR_INVALID_ARGUMENT && arg.message.find(text) != std::string::npos;
}

template <class Args>
Args sized() {
  Args args{};
  args.struct_size = sizeof(Args);
  return args;
}

}  // namespace gpuprim::test
