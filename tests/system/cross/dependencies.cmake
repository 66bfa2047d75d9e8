# Lends a cross build the headers of the host's packages, in a prefix of their own under the source tree's `build`.
# Each of Kiln's dependencies but OpenCL's loader works as headers alone.
cmake_path(APPEND CMAKE_CURRENT_LIST_DIR ../../../build/cross ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}
  OUTPUT_VARIABLE CMAKE_FIND_ROOT_PATH)
cmake_path(NORMAL_PATH CMAKE_FIND_ROOT_PATH)
foreach(kind IN ITEMS INCLUDE LIBRARY PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
list(APPEND CMAKE_SYSTEM_PREFIX_PATH /)

# Lends the folders of headers that follow, and writes a CMake package whose `target` has them.
function(lend_headers package target definitions)
  set(prefix ${CMAKE_FIND_ROOT_PATH})
  file(MAKE_DIRECTORY ${prefix}/include)
  foreach(folder IN LISTS ARGN)
    file(CREATE_LINK /usr/include/${folder} ${prefix}/include/${folder} SYMBOLIC)
  endforeach()
  file(CONFIGURE OUTPUT ${prefix}/share/${package}/${package}ConfigVersion.cmake
    CONTENT "set(PACKAGE_VERSION_COMPATIBLE ON)\n")
  file(CONFIGURE OUTPUT ${prefix}/share/${package}/${package}Config.cmake @ONLY CONTENT [[
if(NOT TARGET @target@)
  add_library(@target@ INTERFACE IMPORTED)
  target_include_directories(@target@ INTERFACE "@prefix@/include")
  target_compile_definitions(@target@ INTERFACE @definitions@)
endif()
]])
endfunction()

lend_headers(Boost Boost::headers "" boost CL)
lend_headers(spdlog spdlog::spdlog FMT_HEADER_ONLY spdlog fmt)
lend_headers(nlohmann_json nlohmann_json::nlohmann_json "" nlohmann)
lend_headers(CLI11 CLI11::CLI11 "" CLI)
lend_headers(doctest doctest::doctest "" doctest)
