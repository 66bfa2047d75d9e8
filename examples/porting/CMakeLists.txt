add_executable(porting porting.cpp)
target_link_libraries(porting PRIVATE kiln::kiln)
target_compile_definitions(porting PRIVATE FIR_FILE="${CMAKE_CURRENT_SOURCE_DIR}/fir.cl")
# It spends its time in the compiler and the driver, so optimizing it would only slow the build.
target_compile_options(porting PRIVATE -O0)

if(KILN_BUILD_TESTS)
  add_test(NAME "example: porting" COMMAND porting)
  if(TARGET kiln_cli)
    add_test(NAME "example: porting, as a problem file" COMMAND kiln_cli tune
      --problem ${CMAKE_CURRENT_SOURCE_DIR}/fir.json --trials 2 --output fir.t4.json --header fir.tuned.h)
  endif()
endif()
