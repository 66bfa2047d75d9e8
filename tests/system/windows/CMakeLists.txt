if(NOT WIN32 OR NOT TARGET kiln_cli)
  return()
endif()

kiln_add_test_program(windows)

add_executable(windows_probe inputs/probe.cpp)
target_include_directories(windows_probe PRIVATE ${PROJECT_SOURCE_DIR}/generator)
target_link_libraries(windows_probe PRIVATE kiln::kiln)
kiln_use_utf8(windows_probe)
add_library(windows_plug_in SHARED inputs/plug_in.cpp)
set_target_properties(windows_plug_in PROPERTIES PREFIX "")
target_link_libraries(windows_plug_in PRIVATE kiln::kiln)
add_dependencies(test_windows windows_probe windows_plug_in kiln_cli)

if(CMAKE_CROSSCOMPILING AND KILN_LOAD_OPENCL_AT_RUN_TIME)
  set(name "windows:without OpenCL's loader a program starts, and is refused only a device")
  add_test(NAME ${name} COMMAND windows_probe devices)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT WINEDLLOVERRIDES=opencl=d
    PASS_REGULAR_EXPRESSION "^0 devices.*install your GPU's.*cannot be opened: OpenCL.dll")
endif()
