# Links an installed gpuprim, or builds it as part of this project if GPUPRIM_SOURCE names a checkout.
cmake_minimum_required(VERSION 3.25.2)
project(list_devices LANGUAGES C)

if(GPUPRIM_SOURCE)
  include(FetchContent)
  FetchContent_Declare(gpuprim SOURCE_DIR ${GPUPRIM_SOURCE}) # Or GIT_REPOSITORY and GIT_TAG.
  FetchContent_MakeAvailable(gpuprim)
else()
  find_package(gpuprim 0.1 REQUIRED)
endif()

add_executable(list_devices list_devices.c)
target_link_libraries(list_devices PRIVATE gpuprim::gpuprim)
