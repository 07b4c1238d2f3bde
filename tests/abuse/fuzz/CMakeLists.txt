set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
set(runtimes -static-libasan -static-libubsan)
include(CheckLinkerFlag)
check_linker_flag(CXX "${sanitizers};${runtimes}" GPUPRIM_HAS_ASAN)
if(NOT GPUPRIM_HAS_ASAN)
  message(NOTICE "AddressSanitizer or UndefinedBehaviorSanitizer is missing, so nothing will be fuzzed.")
  return()
endif()

# Makes test_fuzz_NAME from NAME/*.cpp and a sanitized build of the product's files that match the patterns. The linker
# takes from the product's archives only what those leave undefined, such as the kernels.
function(gpuprim_add_fuzzer name)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp ${patterns})
  add_executable(test_fuzz_${name} watched_case.cpp ${sources})
  target_compile_options(test_fuzz_${name} PRIVATE ${sanitizers} -O0 -g1)
  target_link_options(test_fuzz_${name} PRIVATE ${sanitizers} ${runtimes})
  target_link_libraries(test_fuzz_${name} PRIVATE gpuprim_random_calls)
  add_test(NAME fuzz_${name} COMMAND test_fuzz_${name})
endfunction()

gpuprim_add_fuzzer(library core/*.cpp capi/*.cpp)
target_link_libraries(test_fuzz_library PRIVATE dlpack::dlpack)

if(GPUPRIM_BUILD_CLI)
  gpuprim_add_fuzzer(parsers cli/io/json.cpp cli/kit/axis.cpp cli/kit/text.cpp
                     cli/sweep/sweep.cpp cli/sweep/sweep_file.cpp cli/sweep/values.cpp)
  target_link_libraries(test_fuzz_parsers PRIVATE gpuprim_cli_parts nlohmann_json::nlohmann_json)
endif()
