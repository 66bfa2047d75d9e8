kiln_add_test_program(runtime)

# Further OpenCL implementations. Each test of one runs in a child process that lists only what it needs.
find_library(KILN_POCL_ICD libpocl.so.2)
find_library(KILN_RUSTICL_ICD libRusticlOpenCL.so.1)
find_library(KILN_SOCL_ICD NAMES libsocl-1.3.so.0 libsocl-1.4.so.1)
find_library(KILN_OCLGRIND_ICD oclgrind-rt-icd PATH_SUFFIXES oclgrind)
foreach(icd IN ITEMS KILN_POCL_ICD KILN_RUSTICL_ICD KILN_SOCL_ICD KILN_OCLGRIND_ICD)
  if(${icd})
    target_compile_definitions(test_runtime PRIVATE ${icd}="${${icd}}")
  else()
    message(STATUS "Leaving out the runtime tests that need ${icd}, which was not found")
  endif()
endforeach()
