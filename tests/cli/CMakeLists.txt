# The command with one stand-in benchmark, which misbehaves on request.
add_executable(gpuprim_stand_in ${PROJECT_SOURCE_DIR}/cli/main.cpp stand_in/benchmark.cu)
target_link_libraries(gpuprim_stand_in PRIVATE gpuprim_cli_parts)

gpuprim_add_test(cli)
target_link_libraries(test_cli PRIVATE
  $<LINK_LIBRARY:WHOLE_ARCHIVE,gpuprim_cli_benchmarks>)
add_dependencies(test_cli gpuprim_cli gpuprim_peers gpuprim_stand_in)
set_property(SOURCE schema_test.cpp PROPERTY COMPILE_DEFINITIONS GPUPRIM_REPOSITORY="${PROJECT_SOURCE_DIR}")
