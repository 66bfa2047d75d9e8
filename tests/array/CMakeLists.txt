kiln_add_test_program(array)
# The tests choose policies that the device at hand would not get.
target_include_directories(test_array PRIVATE ${PROJECT_SOURCE_DIR}/generator)
