include(CMakePackageConfigHelpers)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(flashgat_cli PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
set_target_properties(flashgat flashgat_inference PROPERTIES INSTALL_RPATH "$ORIGIN")

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/flashgat)
install(TARGETS flashgat flashgat_inference EXPORT flashgat
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS flashgat_cli)
if(FLASHGAT_HAS_CUDA)
  install(TARGETS flashgat_cuda)
endif()
install(DIRECTORY include/flashgat TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
# The libraries are shared and their headers need no other, so the package has no dependencies.
install(EXPORT flashgat NAMESPACE flashgat:: FILE flashgat-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(flashgat-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/flashgat-config-version.cmake DESTINATION ${package_folder})
