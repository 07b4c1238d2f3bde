# What lets other builds find an installation. Nothing here names the prefix, so the installation may be moved.
include(CMakePackageConfigHelpers)

install(TARGETS gpuprim gpuprim_device_headers EXPORT gpuprim INCLUDES DESTINATION include)
install(FILES capi/gpuprim.h TYPE INCLUDE)
install(DIRECTORY core/include/ TYPE INCLUDE)

install(EXPORT gpuprim NAMESPACE gpuprim:: FILE gpuprim-config.cmake DESTINATION lib/cmake/gpuprim)
write_basic_package_version_file(gpuprim-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/gpuprim-config-version.cmake DESTINATION lib/cmake/gpuprim)

configure_file(cmake/gpuprim.pc.in lib/pkgconfig/gpuprim.pc @ONLY) # There it serves the build tree too.
install(FILES ${PROJECT_BINARY_DIR}/lib/pkgconfig/gpuprim.pc DESTINATION lib/pkgconfig)
