set(kernel ${PROJECT_BINARY_DIR}/share/rust_barrier_kernel.fatbin)
add_custom_command(OUTPUT ${kernel}
  COMMAND ${CMAKE_CUDA_COMPILER} -ccbin=${CMAKE_CXX_COMPILER} -std=c++20 -I${PROJECT_SOURCE_DIR}/core/include
          -arch=compute_80 -code=sm_80,sm_90,compute_80 -MD -MF kernel.d
          -fatbin ${CMAKE_CURRENT_SOURCE_DIR}/barrier_kernel.cu -o ${kernel}
  DEPENDS barrier_kernel.cu
  DEPFILE kernel.d
  VERBATIM)

# It always runs, since only cargo knows what is out of date.
add_custom_target(test_rust ALL
  COMMAND ${CMAKE_COMMAND} -E env GPUPRIM_TOOLS=${GPUPRIM_TOOLS} ${CMAKE_CURRENT_SOURCE_DIR}/compile ${PROJECT_BINARY_DIR}
  DEPENDS ${kernel}
  VERBATIM)
add_dependencies(test_rust gpuprim)
add_test(NAME rust COMMAND ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/test_rust)
