# Only check.py runs this program, so it is built only on request.
add_executable(default_kernels EXCLUDE_FROM_ALL default_kernels.cpp)
target_include_directories(default_kernels PRIVATE ${PROJECT_SOURCE_DIR}/generator)
target_link_libraries(default_kernels PRIVATE kiln::kiln kiln_opencl)
set_target_properties(default_kernels PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
