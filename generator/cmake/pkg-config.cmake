# kiln.pc. Its paths start from its own, so the installation can be moved.
file(RELATIVE_PATH prefix_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH includedir_from_prefix ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(RELATIVE_PATH libdir_from_prefix ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
string(REGEX REPLACE "/$" "" prefix_from_pkgconfig ${prefix_from_pkgconfig})
list(JOIN gcc_constexpr_limits " " gcc_constexpr_flags)
list(JOIN clang_constexpr_limits " " clang_constexpr_flags)

# A build has one kind of library. The archive needs these with or without --static, and the other never does.
set(archive_requires "")
set(archive_libs "")
if(NOT BUILD_SHARED_LIBS)
  set(archive_requires spdlog)
  set(archive_libs "-lOpenCL -pthread -ldl")
endif()

configure_file(${CMAKE_CURRENT_LIST_DIR}/kiln.pc.in kiln.pc.in @ONLY)
file(GENERATE OUTPUT $<CONFIG>/kiln.pc INPUT ${CMAKE_CURRENT_BINARY_DIR}/kiln.pc.in)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/$<CONFIG>/kiln.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
