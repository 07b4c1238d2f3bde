# Links an installed gpuprim, or builds it as part of this project if GPUPRIM_GIT_URL is set.
cmake_minimum_required(VERSION 3.25.2)
project(running_sum LANGUAGES C)

set(GPUPRIM_GIT_URL "" CACHE STRING "The repository to build gpuprim from")
set(GPUPRIM_GIT_TAG main CACHE STRING "Its branch, tag or commit")

if(GPUPRIM_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(gpuprim GIT_REPOSITORY ${GPUPRIM_GIT_URL} GIT_TAG ${GPUPRIM_GIT_TAG})
  FetchContent_MakeAvailable(gpuprim)
else()
  find_package(gpuprim 0.1 REQUIRED)
endif()

add_executable(running_sum running_sum.c)
target_link_libraries(running_sum PRIVATE gpuprim::gpuprim)
