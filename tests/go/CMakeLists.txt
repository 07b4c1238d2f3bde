find_program(GPUPRIM_GO_SOURCE NAMES go micromamba mamba conda)
find_program(GPUPRIM_PKG_CONFIG pkg-config)
if(NOT GPUPRIM_GO_SOURCE OR NOT GPUPRIM_PKG_CONFIG)
  message(NOTICE "Go or pkg-config is missing, so the Go package will not be tested.")
  return()
endif()

set(ptx ${PROJECT_BINARY_DIR}/share/go/meet.ptx)
add_custom_command(OUTPUT ${ptx}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/share/go
  COMMAND ${CMAKE_CUDA_COMPILER} -ptx -arch=compute_80 -I ${PROJECT_SOURCE_DIR}/core/include
          -MD -MF meet.d ${CMAKE_CURRENT_SOURCE_DIR}/meet.cu -o ${ptx}
  DEPFILE meet.d
  DEPENDS meet.cu
  VERBATIM)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/bindings/go/*.go)
set(runner ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/test_go)
add_custom_command(OUTPUT ${runner}
  COMMAND ${CMAKE_COMMAND} -E env GPUPRIM_TOOLS=${GPUPRIM_TOOLS} ${CMAKE_CURRENT_SOURCE_DIR}/with-go
          ${PROJECT_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/compile ${PROJECT_BINARY_DIR}
  DEPENDS gpuprim ${sources} abi.awk compile run with-go ../abi/abi.txt
  VERBATIM)

add_custom_target(test_go ALL DEPENDS ${runner} ${ptx})
add_test(NAME go COMMAND ${runner})
