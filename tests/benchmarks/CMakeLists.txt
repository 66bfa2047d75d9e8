file(GLOB sources CONFIGURE_DEPENDS *.cpp)
if(NOT sources)
  return()
endif()

find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(kiln_bench ${sources})
target_include_directories(kiln_bench PRIVATE ${PROJECT_SOURCE_DIR}/examples)
target_compile_options(kiln_bench PRIVATE -O2)
target_compile_definitions(kiln_bench PRIVATE
  KILN_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  "KILN_USER_OPTIONS=\"$<JOIN:$<TARGET_PROPERTY:kiln_headers,INTERFACE_COMPILE_OPTIONS>, >\""
  KILN_CXX_COMPILER="${CMAKE_CXX_COMPILER}")
target_link_libraries(kiln_bench PRIVATE kiln::kiln kiln_opencl CLI11::CLI11 nlohmann_json::nlohmann_json)
