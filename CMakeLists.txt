cmake_minimum_required(VERSION 3.25.2) # The first that knows CUDA C++20.

file(READ capi/gpuprim.h header)
string(REGEX MATCH "MAJOR ([0-9]+)\n.*MINOR ([0-9]+)\n.*PATCH ([0-9]+)\n" version_macros "${header}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS capi/gpuprim.h)

set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, RelWithDebInfo or Debug")
project(gpuprim VERSION ${CMAKE_MATCH_1}.${CMAKE_MATCH_2}.${CMAKE_MATCH_3} LANGUAGES C CXX CUDA)

set(GPUPRIM_ARCH native CACHE STRING "GPU code to build: native, package, ptx, or a list such as 86-real;89-real")
set(GPUPRIM_TOOLS ${PROJECT_BINARY_DIR}/tools CACHE PATH "Where missing dependencies are installed")
option(GPUPRIM_BUILD_CLI "Build the gpuprim command" ${PROJECT_IS_TOP_LEVEL})
option(GPUPRIM_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})

include(cmake/dependencies.cmake)
include(cmake/architectures.cmake)
include(cmake/compiler.cmake)
include(cmake/layout.cmake)

add_subdirectory(core)
add_subdirectory(capi)
if(GPUPRIM_BUILD_CLI)
  add_subdirectory(cli)
  get_directory_property(cli_targets DIRECTORY cli BUILDSYSTEM_TARGETS)
endif()
include(cmake/install.cmake)
if(PROJECT_IS_TOP_LEVEL)
  add_custom_target(product) # Everything but the tests.
  add_dependencies(product gpuprim ${cli_targets})
endif()
if(GPUPRIM_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
