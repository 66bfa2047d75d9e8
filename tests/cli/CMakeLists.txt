if(KILN_BUILD_COMMAND)
  find_package(nlohmann_json REQUIRED)
  kiln_add_test_program(cli)
  target_compile_definitions(test_cli PRIVATE
    KILN_COMMAND="$<TARGET_FILE:kiln_cli>"
    KILN_VERSION="${PROJECT_VERSION}")
  target_link_libraries(test_cli PRIVATE kiln_problem nlohmann_json::nlohmann_json)
  if(CMAKE_CROSSCOMPILING)
    set_source_files_properties(source_files_test.cpp PROPERTIES HEADER_FILE_ONLY ON)  # It runs the target's Clang.
  endif()
  add_dependencies(test_cli kiln_cli)
endif()
