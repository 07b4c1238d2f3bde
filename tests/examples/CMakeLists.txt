gpuprim_add_test(examples)

foreach(source wavefront.cu call_cost.cu cmake/running_sum.c)
  cmake_path(GET source STEM name)
  add_executable(example_${name} ${PROJECT_SOURCE_DIR}/examples/${source})
  target_link_libraries(example_${name} PRIVATE gpuprim::gpuprim gpuprim::device_headers)
  add_dependencies(test_examples example_${name})
endforeach()
