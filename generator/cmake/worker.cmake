# kiln-worker is the program in which `tune` runs candidates. This builds it and tells the library where it is.
add_executable(kiln_worker worker/main.cpp)
add_executable(kiln::worker ALIAS kiln_worker)
target_link_libraries(kiln_worker PRIVATE kiln_objects)
set_target_properties(kiln_worker PROPERTIES
  OUTPUT_NAME kiln-worker
  EXPORT_NAME worker
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/$<CONFIG>)
add_dependencies(kiln kiln_worker)

set(worker_folder ${CMAKE_INSTALL_LIBEXECDIR}/kiln)
set(installed_worker ${CMAKE_INSTALL_FULL_LIBEXECDIR}/kiln/kiln-worker)
file(RELATIVE_PATH worker_from_bindir ${CMAKE_INSTALL_FULL_BINDIR} ${installed_worker})
file(RELATIVE_PATH worker_from_libdir ${CMAKE_INSTALL_FULL_LIBDIR} ${installed_worker})
file(RELATIVE_PATH worker_from_headers ${CMAKE_INSTALL_FULL_INCLUDEDIR}/kiln/tune ${installed_worker})
set(worker_definitions
  KILN_VERSION="${PROJECT_VERSION}"
  KILN_BUILT_WORKER="$<TARGET_FILE:kiln_worker>"
  KILN_INSTALLED_WORKER="${installed_worker}"
  KILN_WORKER_FROM_BINDIR="${worker_from_bindir}"
  KILN_WORKER_FROM_LIBDIR="${worker_from_libdir}"
  KILN_WORKER_FROM_HEADERS="${worker_from_headers}")
set_property(SOURCE tune/workers/worker.cpp tune/workers/worker_program.cpp worker/main.cpp APPEND PROPERTY COMPILE_DEFINITIONS ${worker_definitions})

# A package may have been moved since it was installed; only the project that imports it knows where to.
target_compile_definitions(kiln INTERFACE
  $<INSTALL_INTERFACE:KILN_PACKAGE_WORKER="$<INSTALL_PREFIX>/${worker_folder}/kiln-worker">)
