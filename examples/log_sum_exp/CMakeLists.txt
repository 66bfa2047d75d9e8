add_executable(log_sum_exp log_sum_exp.cpp)
target_link_libraries(log_sum_exp PRIVATE kiln::kiln)
kiln_embed_records(log_sum_exp FUNCTION my::records HEADER log_sum_exp_records.hpp FILES records.json)

if(KILN_BUILD_TESTS)
  add_test(NAME "example: log_sum_exp" COMMAND log_sum_exp)
  add_test(NAME "example: log_sum_exp, tuned" COMMAND log_sum_exp ${CMAKE_CURRENT_BINARY_DIR}/records)
endif()
