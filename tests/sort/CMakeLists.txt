kiln_add_test_program(sort)
# The tests choose forms that the device at hand would not get.
target_include_directories(test_sort PRIVATE ${PROJECT_SOURCE_DIR}/generator)
