find_library(KILN_OPENBLAS openblas REQUIRED)
kiln_add_test_program(gemm)
target_link_libraries(test_gemm PRIVATE ${KILN_OPENBLAS})
