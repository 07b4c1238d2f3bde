set(header ${PROJECT_SOURCE_DIR}/capi/gpuprim.h)
add_custom_command(OUTPUT declarations.inc
  COMMAND ${CMAKE_C_COMPILER} -std=c99 -E -dD -dI ${header} -o gpuprim.i
  COMMAND awk -f ${CMAKE_CURRENT_SOURCE_DIR}/declarations.awk gpuprim.i > declarations.part
  COMMAND ${CMAKE_COMMAND} -E rename declarations.part declarations.inc
  DEPENDS ${header} declarations.awk
  VERBATIM)

add_executable(print_abi print_abi.c declarations.inc)
target_include_directories(print_abi PRIVATE ${PROJECT_SOURCE_DIR}/capi ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(print_abi PRIVATE -pedantic-errors -Wstrict-prototypes)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/abi.txt ${PROJECT_BINARY_DIR}/share/abi.txt SYMBOLIC)

gpuprim_add_test(abi)
add_dependencies(test_abi print_abi)
