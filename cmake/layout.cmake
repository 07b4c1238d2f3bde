# The build tree, the bundle and an installation all have bin/, lib/ and include/, and each may be moved as a whole.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_INSTALL_LIBDIR lib)

set(CMAKE_INSTALL_RPATH $ORIGIN/../lib)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON) # The toolkit's folder, which the loader may not know.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/capi/gpuprim.h ${PROJECT_BINARY_DIR}/include/gpuprim.h SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/core/include/gpuprim ${PROJECT_BINARY_DIR}/include/gpuprim SYMBOLIC)
