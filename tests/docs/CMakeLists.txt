set(launcher ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/test_docs)
file(GENERATE OUTPUT ${launcher} CONTENT "#!/bin/sh
cd '${PROJECT_SOURCE_DIR}' 2>/dev/null || exec echo '0 passed, 0 failed, 1 skipped' # A bundle has no docs.
CC='${CMAKE_C_COMPILER}' CUDACXX='${CMAKE_CUDA_COMPILER}' exec tests/docs/compile-samples
" FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
add_test(NAME docs COMMAND ${launcher})
