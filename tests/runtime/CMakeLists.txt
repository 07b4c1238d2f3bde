gpuprim_add_test(runtime)
target_link_libraries(test_runtime PRIVATE dlpack::dlpack)

add_library(fake_driver MODULE fake_driver/fake_driver.c)
set_target_properties(fake_driver PROPERTIES
  OUTPUT_NAME cuda
  SUFFIX .so.1
  C_VISIBILITY_PRESET default
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/fake-driver)

add_executable(example_dlopen ${PROJECT_SOURCE_DIR}/examples/dlopen.c)
target_include_directories(example_dlopen PRIVATE ${PROJECT_SOURCE_DIR}/capi)
target_link_libraries(example_dlopen PRIVATE ${CMAKE_DL_LIBS})

add_dependencies(test_runtime fake_driver example_dlopen)
