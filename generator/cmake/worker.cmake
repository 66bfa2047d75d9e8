# kiln-worker is the program in which `tune` runs candidates. This builds it and tells the library where it is.
add_executable(kiln_worker worker/main.cpp)
add_executable(kiln::worker ALIAS kiln_worker)
target_link_libraries(kiln_worker PRIVATE kiln_objects)
set_target_properties(kiln_worker PROPERTIES
  OUTPUT_NAME kiln-worker
  EXPORT_NAME worker)
if(NOT CMAKE_RUNTIME_OUTPUT_DIRECTORY OR NOT WIN32)
  set_target_properties(kiln_worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/$<CONFIG>)
endif()
add_dependencies(kiln kiln_worker)

set(worker_name kiln-worker${CMAKE_EXECUTABLE_SUFFIX})
set(worker_folder ${CMAKE_INSTALL_LIBEXECDIR}/kiln)
if(WIN32)
  set(worker_folder ${CMAKE_INSTALL_BINDIR})  # Where the DLLs that it needs are.
endif()
cmake_path(APPEND CMAKE_INSTALL_PREFIX ${worker_folder} ${worker_name} OUTPUT_VARIABLE installed_worker)
file(RELATIVE_PATH worker_from_bindir ${CMAKE_INSTALL_FULL_BINDIR} ${installed_worker})
file(RELATIVE_PATH worker_from_libdir ${CMAKE_INSTALL_FULL_LIBDIR} ${installed_worker})
file(RELATIVE_PATH worker_from_headers ${CMAKE_INSTALL_FULL_INCLUDEDIR}/kiln/tune ${installed_worker})
set(worker_definitions
  KILN_VERSION="${PROJECT_VERSION}"
  KILN_WORKER_NAME="${worker_name}"
  KILN_BUILT_WORKER="$<TARGET_FILE:kiln_worker>"
  KILN_INSTALLED_WORKER="${installed_worker}"
  KILN_WORKER_FROM_BINDIR="${worker_from_bindir}"
  KILN_WORKER_FROM_LIBDIR="${worker_from_libdir}"
  KILN_WORKER_FROM_HEADERS="${worker_from_headers}")
set_property(SOURCE tune/workers/worker.cpp tune/workers/worker_program.cpp worker/main.cpp APPEND PROPERTY COMPILE_DEFINITIONS ${worker_definitions})

# A package may have been moved since it was installed; only the project that imports it knows where to.
target_compile_definitions(kiln INTERFACE
  $<INSTALL_INTERFACE:KILN_PACKAGE_WORKER="$<INSTALL_PREFIX>/${worker_folder}/${worker_name}">)
