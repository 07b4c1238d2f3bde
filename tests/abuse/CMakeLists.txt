file(GLOB sources CONFIGURE_DEPENDS calls/*.cpp)
add_library(gpuprim_random_calls STATIC ${sources})
target_link_libraries(gpuprim_random_calls PUBLIC gpuprim_test_support)

gpuprim_add_test(abuse)
target_link_libraries(test_abuse PRIVATE gpuprim_random_calls)

add_subdirectory(fuzz)
