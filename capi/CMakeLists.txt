file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(gpuprim SHARED ${sources})
add_library(gpuprim::gpuprim ALIAS gpuprim)
target_include_directories(gpuprim PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_link_libraries(gpuprim PRIVATE gpuprim_core dlpack::dlpack)

set(version_script ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(gpuprim PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}
  CXX_VISIBILITY_PRESET default # The version script alone decides what is exported.
  LINK_DEPENDS ${version_script}
  INSTALL_RPATH ""
  INSTALL_RPATH_USE_LINK_PATH OFF)
target_link_options(gpuprim PRIVATE
  -static-libstdc++ -static-libgcc
  LINKER:--version-script=${version_script}
  LINKER:-z,nodelete # The static CUDA runtime leaves threads and exit handlers behind, which dlclose would strand.
  LINKER:-z,defs # Calling the driver directly must fail here: linking it would stop dlopen where it is missing.
  LINKER:--gc-sections)
