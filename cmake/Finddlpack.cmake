# Defines dlpack::dlpack. DLPack's own CMake package gives 0.6 as the version of 1.x too, so this reads the header.
find_path(dlpack_INCLUDE_DIR dlpack/dlpack.h NO_CACHE)
if(dlpack_INCLUDE_DIR)
  file(STRINGS ${dlpack_INCLUDE_DIR}/dlpack/dlpack.h dlpack_VERSION REGEX "^#define DLPACK_MAJOR_VERSION ")
  string(REGEX MATCH "[0-9]+$" dlpack_VERSION "${dlpack_VERSION}")
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(dlpack REQUIRED_VARS dlpack_INCLUDE_DIR dlpack_VERSION VERSION_VAR dlpack_VERSION)

if(dlpack_FOUND AND NOT TARGET dlpack::dlpack)
  add_library(dlpack::dlpack INTERFACE IMPORTED)
  target_include_directories(dlpack::dlpack INTERFACE ${dlpack_INCLUDE_DIR})
endif()
