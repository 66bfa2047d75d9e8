# kiln_add_kernels(NAME SOURCES file.cpp... [EMIT llvm bc spirv] [LIBRARIES target...])
#
# Runs the define_kernels() of SOURCES during the build. A target that links NAME can include "NAME.h". The files
# are in the folder that NAME's property KILN_FOLDER holds. In a project that has the language C and OpenCL, the
# library NAME_launch has the functions of "NAME_launch.h".
function(kiln_add_kernels name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;EMIT;LIBRARIES")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_SOURCES OR NOT name MATCHES "^[A-Za-z_][A-Za-z_0-9]*$")
    message(FATAL_ERROR "Call kiln_add_kernels(NAME SOURCES file.cpp... [EMIT llvm bc spirv] [LIBRARIES target...]), "
      "where NAME is a name in C")
  endif()
  set(form_llvm llvm_text)
  set(form_bc llvm_bitcode)
  set(form_spirv spirv)
  set(forms "")
  foreach(word IN LISTS arg_EMIT)
    if(NOT DEFINED form_${word})
      message(FATAL_ERROR "kiln_add_kernels cannot emit '${word}': choose from llvm, bc and spirv")
    endif()
    string(APPEND forms "kiln::Intermediate::${form_${word}}, ")
  endforeach()

  set(main "${CMAKE_CURRENT_BINARY_DIR}/${name}_generator.cpp")
  file(CONFIGURE OUTPUT "${main}" @ONLY CONTENT [[
// Made by kiln_add_kernels.
#include <cstdio>
#include <kiln/validate/bundle.hpp>

// The folder is no argument, since Windows would pass it in a code page that may lack its letters.
int main() {
  try {
    kiln::Bundle bundle;
    define_kernels(bundle);
    bundle.write("@name@.kernels", "@name@", std::vector<kiln::Intermediate>{@forms@});
    bundle.write_dependencies("@name@_generator.d", "@name@.kernels/@name@.h");
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
]])
  add_executable(${name}_generator "${main}" ${arg_SOURCES})
  target_link_libraries(${name}_generator PRIVATE kiln::kiln ${arg_LIBRARIES})

  # The folder starts empty, so that a kernel that was taken out leaves no file behind.
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.kernels")
  add_custom_command(OUTPUT "${folder}/${name}.h" "${folder}/${name}.json" "${folder}/${name}_launch.h"
      "${folder}/${name}_launch.c"
    COMMAND ${CMAKE_COMMAND} -E rm -rf "${folder}"
    COMMAND ${name}_generator
    WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}"
    DEPENDS ${name}_generator
    DEPFILE "${CMAKE_CURRENT_BINARY_DIR}/${name}_generator.d"
    COMMENT "Generating and checking the kernels of ${name}"
    VERBATIM)
  add_library(${name} INTERFACE "${folder}/${name}.h")
  target_include_directories(${name} INTERFACE "$<BUILD_INTERFACE:${folder}>")
  set_target_properties(${name} PROPERTIES KILN_FOLDER "${folder}")

  if(NOT CMAKE_C_COMPILER_LOADED OR NOT TARGET OpenCL::OpenCL)
    return()
  endif()
  find_package(Threads REQUIRED)
  add_library(${name}_launch STATIC EXCLUDE_FROM_ALL "${folder}/${name}_launch.c")
  add_dependencies(${name}_launch ${name})  # Or both might run the generator at once.
  target_compile_features(${name}_launch PRIVATE c_std_99)
  target_link_libraries(${name}_launch PUBLIC ${name} OpenCL::OpenCL PRIVATE Threads::Threads)
  set_target_properties(${name}_launch PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF
    EXPORT_COMPILE_COMMANDS OFF)
endfunction()
