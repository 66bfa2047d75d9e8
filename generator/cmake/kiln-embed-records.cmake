# kiln_embed_records(TARGET FUNCTION name HEADER file.hpp FILES records.json...)
#
# Compiles record files into TARGET. Its sources can then include HEADER, which declares FUNCTION (the name may
# have namespaces), and pass what that returns as `RecordsOptions::shipped`. CMake runs again when a file changes.
function(kiln_embed_records target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "FUNCTION;HEADER" "FILES")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_HEADER OR NOT arg_FUNCTION MATCHES "^(([A-Za-z_0-9:]+)::)?([A-Za-z_0-9]+)$")
    message(FATAL_ERROR "Call kiln_embed_records(TARGET FUNCTION my::records HEADER my_records.hpp FILES ...)")
  endif()
  set(declaration "std::span<const std::string_view> ${CMAKE_MATCH_3}();")
  if(CMAKE_MATCH_2)
    set(declaration "namespace ${CMAKE_MATCH_2} {\n${declaration}\n}")
  endif()

  set(arrays "")
  set(views "")
  set(count 0)
  foreach(path IN LISTS arg_FILES)
    cmake_path(ABSOLUTE_PATH path NORMALIZE)
    file(READ "${path}" text)
    string(JSON format ERROR_VARIABLE error GET "${text}" format)
    if(NOT format STREQUAL "kiln-records")
      message(FATAL_ERROR "'${path}' is not a sound file of Kiln's records; `kiln records list` on it says why")
    endif()
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")

    # MSVC limits the length of a string literal, but not of a list.
    file(READ "${path}" bytes HEX)
    string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${bytes}")
    string(APPEND arrays "  static constexpr char file${count}[] = {${bytes}};\n")
    string(APPEND views "{file${count}, sizeof(file${count})}, ")
    math(EXPR count "${count} + 1")
  endforeach()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}-records")
  file(CONFIGURE OUTPUT "${folder}/${arg_HEADER}" @ONLY CONTENT [[
// Made by kiln_embed_records.
#pragma once

#include <span>
#include <string_view>

// NOLINTBEGIN
@declaration@
// NOLINTEND
]])
  file(CONFIGURE OUTPUT "${folder}/${arg_HEADER}.cpp" @ONLY CONTENT [[
// Made by kiln_embed_records.
#include "@arg_HEADER@"

// NOLINTBEGIN
std::span<const std::string_view> @arg_FUNCTION@() {
@arrays@  static constexpr std::string_view files[] = {@views@{}};
  return {files, std::size_t{@count@}};
}
// NOLINTEND
]])
  target_sources(${target} PRIVATE "${folder}/${arg_HEADER}.cpp")
  target_include_directories(${target} PRIVATE "${folder}")
endfunction()
