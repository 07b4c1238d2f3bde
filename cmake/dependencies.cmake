include(FetchContent)
list(APPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR})

# Imports a package's targets from the first of three places that has it: this machine, conda-forge, its source archive.
# An installed copy will do if it has the minimum version and the given header.
function(gpuprim_provide name minimum)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "HEADER;URL;SHA256" "CONDA")

  if(arg_HEADER)
    find_path(header_folder ${arg_HEADER} NO_CACHE)
  endif()
  if(header_folder OR NOT arg_HEADER)
    find_package(${name} ${minimum} QUIET)
  endif()
  if(${name}_FOUND)
    return()
  endif()

  execute_process(COMMAND ${PROJECT_SOURCE_DIR}/tools/conda-env ${GPUPRIM_TOOLS} ${arg_CONDA}
                  OUTPUT_VARIABLE prefix OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(prefix)
    set(${name}_ROOT ${prefix})
    find_package(${name} ${minimum} REQUIRED)
    return()
  endif()

  # FetchContent's own download ends the run on failure, before anyone can say what to install.
  set(archive ${GPUPRIM_TOOLS}/${name}-${arg_SHA256}.tar.gz)
  if(NOT EXISTS ${archive})
    message(STATUS "Downloading ${arg_URL}")
    file(DOWNLOAD ${arg_URL} ${archive}.part STATUS status INACTIVITY_TIMEOUT 30)
    list(POP_FRONT status code)
    if(NOT code EQUAL 0)
      message(FATAL_ERROR "${name} ${minimum} or later is missing, and downloading ${arg_URL} failed: ${status}.\n"
                          "Install it (add its folder to CMAKE_PREFIX_PATH if CMake does not look there), "
                          "or put micromamba, mamba or conda on PATH.")
    endif()
    file(RENAME ${archive}.part ${archive})
  endif()
  FetchContent_Declare(${name} URL ${archive} URL_HASH SHA256=${arg_SHA256} SYSTEM)
  FetchContent_MakeAvailable(${name})
  FetchContent_GetProperties(${name} SOURCE_DIR source)
  set_property(DIRECTORY ${source} PROPERTY EXCLUDE_FROM_ALL ON) # Also keeps it out of our installation.
endfunction()

find_package(CUDAToolkit 13.0 REQUIRED)
find_package(Threads REQUIRED)

# Newer than CUDA 13.0's own copy, so that the benchmarks meet a current CUB.
gpuprim_provide(CCCL 3.2
  CONDA cccl=3.2.0
  URL https://github.com/NVIDIA/cccl/archive/refs/tags/v3.2.0.tar.gz
  SHA256 5e69383b2f3355291c7ca66625448d87686360c84c347a37ad439bb48fbea8e8)
gpuprim_provide(dlpack 1
  CONDA dlpack=1.3
  URL https://github.com/dmlc/dlpack/archive/v1.3.tar.gz
  SHA256 f3d567f885f6c142183afc91a58873b31d0e0b36faa2e45c232b98c74596404f)

if(GPUPRIM_BUILD_CLI)
  gpuprim_provide(CLI11 2.4
    CONDA cli11=2.7.2
    URL https://github.com/CLIUtils/CLI11/archive/v2.7.2.tar.gz
    SHA256 46eef3101da70852ec7af026e09d485ccee81813331c8c6052d39344443b83da)
  gpuprim_provide(nlohmann_json 3.11
    CONDA nlohmann_json=3.12.0
    URL https://github.com/nlohmann/json/archive/v3.12.0.tar.gz
    SHA256 4b92eb0c06d10683f7447ce9406cb97cd4b453be18d7279320f7b2f025c10187)
endif()

if(GPUPRIM_BUILD_TESTS)
  # conda-forge's build of this version runs on the libstdc++ of GCC 11 and later.
  gpuprim_provide(GTest 1.12
    HEADER gmock/gmock.h
    CONDA gtest=1.14.0 gmock=1.14.0
    URL https://github.com/google/googletest/archive/refs/tags/v1.14.0.tar.gz
    SHA256 8ad598c73ad796e0d8280b082cebd82a630d73e73cd3c70057938a6501bba5d7)
endif()
