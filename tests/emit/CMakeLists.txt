kiln_add_test_program(emit)

# Linking this program is half of its test: it gets Kiln's headers and no library.
add_executable(headers_only inputs/main.cpp)
target_include_directories(headers_only PRIVATE ..)
target_link_libraries(headers_only PRIVATE kiln::headers)
add_dependencies(test_emit headers_only)
add_test(NAME "emit: a program that uses only source_v links nothing" COMMAND headers_only)
