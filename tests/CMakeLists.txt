# GoogleTest's macros make -O3 slow to compile, and nothing here is timed.
add_compile_options($<$<AND:$<COMPILE_LANGUAGE:CXX>,$<CONFIG:Release>>:-O1>)

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp support/*.cu)
add_library(gpuprim_test_support STATIC)
gpuprim_target_sources(gpuprim_test_support ${sources})
target_include_directories(gpuprim_test_support PUBLIC .)
target_link_libraries(gpuprim_test_support PUBLIC gpuprim gpuprim_core GTest::gmock GTest::gtest)

# A GoogleTest from conda-forge is shared, and must travel with the programs.
get_target_property(gtest_type GTest::gtest TYPE)
if(gtest_type STREQUAL "SHARED_LIBRARY")
  foreach(library GTest::gtest GTest::gmock)
    add_custom_command(TARGET gpuprim_test_support POST_BUILD
      COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:${library}>
              ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/$<TARGET_SONAME_FILE_NAME:${library}>)
  endforeach()
endif()

# Makes the GoogleTest program test_NAME from the sources in tests/NAME. Each source in tests/NAME/programs becomes a
# program beside it, which links neither GoogleTest nor the library.
function(gpuprim_add_test name)
  set(folder ${PROJECT_SOURCE_DIR}/tests/${name})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.cu)
  if(NOT sources)
    return()
  endif()
  add_executable(test_${name})
  gpuprim_target_sources(test_${name} ${sources})
  target_link_libraries(test_${name} PRIVATE gpuprim_test_support)
  add_test(NAME ${name} COMMAND test_${name})

  file(GLOB programs CONFIGURE_DEPENDS ${folder}/programs/*.c ${folder}/programs/*.cpp ${folder}/programs/*.cu)
  foreach(source IN LISTS programs)
    cmake_path(GET source STEM program)
    add_executable(${program} ${source})
    target_include_directories(${program} PRIVATE ${PROJECT_SOURCE_DIR}/capi ${PROJECT_SOURCE_DIR}/tests)
    target_link_libraries(${program} PRIVATE gpuprim_device_headers CUDA::cudart_static)
    add_dependencies(test_${name} ${program})
  endforeach()
endfunction()

file(GLOB names CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
list(REMOVE_ITEM names support)
if(NOT GPUPRIM_BUILD_CLI)
  list(REMOVE_ITEM names cli)
endif()
foreach(name IN LISTS names)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${name}/CMakeLists.txt)
    add_subdirectory(${name})
  else()
    gpuprim_add_test(${name})
  endif()
endforeach()
