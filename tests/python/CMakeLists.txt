# Links rather than copies, so that an edit needs no build. The bundle follows them.
set(share ${PROJECT_BINARY_DIR}/share/python)
file(MAKE_DIRECTORY ${share} ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/bindings/python/gpuprim ${share}/gpuprim SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/docs/python.md ${share}/python.md SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/tools/conda-env ${share}/conda-env SYMBOLIC)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${share}/tests SYMBOLIC)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/run ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/test_python SYMBOLIC)

add_test(NAME python COMMAND ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/test_python)
