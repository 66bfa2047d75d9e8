# The tuned n-body kernel as two C files, for a project that never builds Kiln.
enable_language(C)

kiln_add_kernels(gravity SOURCES kernels.cpp)
kiln_embed_records(gravity_generator FUNCTION gravity_records HEADER gravity_records.hpp FILES records.json)
add_executable(gravity_host host.c)
target_link_libraries(gravity_host PRIVATE gravity_launch)

find_library(KILN_LIBM m)
if(KILN_LIBM)
  target_link_libraries(gravity_host PRIVATE ${KILN_LIBM})
endif()

add_executable(gravity_tune EXCLUDE_FROM_ALL tune.cpp)
target_link_libraries(gravity_tune PRIVATE kiln::kiln)

# These spend their time in the compiler and the driver, so optimizing them would only slow the build.
target_compile_options(gravity_generator PRIVATE -O0)
target_compile_options(gravity_tune PRIVATE -O0)

if(KILN_BUILD_TESTS)
  add_test(NAME "example: gravity_host" COMMAND gravity_host)
  if(NOT CMAKE_CROSSCOMPILING)
    add_test(NAME "example: gravity_host without Kiln" COMMAND ${CMAKE_COMMAND}
      -DNAME=gravity -DFROM=$<TARGET_PROPERTY:gravity,KILN_FOLDER> -DTO=${CMAKE_CURRENT_BINARY_DIR}/alone
      -DHOST=${CMAKE_CURRENT_SOURCE_DIR}/host.c -DHEADERS=${OpenCL_INCLUDE_DIR} -DLIBRARY=${OpenCL_LIBRARY}
      -P ${CMAKE_CURRENT_SOURCE_DIR}/build-alone.cmake)
  endif()
endif()
