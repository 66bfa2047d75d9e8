include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/kiln)
get_target_property(library_type kiln TYPE)

install(TARGETS kiln kiln_headers EXPORT kiln-targets)
install(TARGETS kiln_worker EXPORT kiln-targets RUNTIME DESTINATION ${worker_folder})
if(KILN_BUILD_COMMAND)
  install(TARGETS kiln_cli EXPORT kiln-targets)
endif()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/kiln TYPE INCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)
install(EXPORT kiln-targets NAMESPACE kiln:: DESTINATION ${package_folder})

configure_file(${CMAKE_CURRENT_LIST_DIR}/kiln-config.cmake.in kiln-config.cmake @ONLY)
# A minor version may break its users, which is why the library's SOVERSION has it too.
write_basic_package_version_file(kiln-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES
  ${CMAKE_CURRENT_BINARY_DIR}/kiln-config.cmake
  ${CMAKE_CURRENT_BINARY_DIR}/kiln-config-version.cmake
  ${CMAKE_CURRENT_LIST_DIR}/kiln-add-kernels.cmake
  ${CMAKE_CURRENT_LIST_DIR}/kiln-embed-records.cmake
  DESTINATION ${package_folder})
