add_library(gpuprim_device_headers INTERFACE)
add_library(gpuprim::device_headers ALIAS gpuprim_device_headers)
set_target_properties(gpuprim_device_headers PROPERTIES EXPORT_NAME device_headers)
target_include_directories(gpuprim_device_headers INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(gpuprim_device_headers INTERFACE $<BUILD_INTERFACE:CCCL::CCCL>)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.cu)
add_library(gpuprim_core STATIC)
gpuprim_target_sources(gpuprim_core ${sources})
target_include_directories(gpuprim_core PUBLIC . ../capi)
target_link_libraries(gpuprim_core PUBLIC gpuprim_device_headers CUDA::cudart_static)
# The driver unpacks a file's kernels when one of them is first used.
target_compile_options(gpuprim_core PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--compress-mode=size>)
