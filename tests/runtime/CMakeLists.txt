kiln_add_test_program(runtime)
# The subfolders mirror those of the source, and share this program.
file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
target_sources(test_runtime PRIVATE ${sources})
if(WIN32)
  # These set Linux's limits, read its heap or start its processes, or need the null driver, which Wine cannot call.
  set_source_files_properties(exhaustion_test.cpp growth_test.cpp helpers.cpp opencl_test.cpp
    programs/disk_cache_test.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()

# Each test of a further OpenCL implementation runs in a child process that lists only what it needs.
foreach(icd IN ITEMS KILN_POCL_ICD KILN_RUSTICL_ICD KILN_SOCL_ICD KILN_OCLGRIND_ICD)
  if(${icd})
    target_compile_definitions(test_runtime PRIVATE ${icd}="${${icd}}")
  else()
    message(STATUS "Leaving out the runtime tests that need ${icd}, which was not found")
  endif()
endforeach()
