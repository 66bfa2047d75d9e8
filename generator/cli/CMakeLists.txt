find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

# Conditions and fills are evaluated millions of times, so this part is optimized like the library.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS problem/*.cpp)
add_library(kiln_problem STATIC ${sources})
target_include_directories(kiln_problem PUBLIC ..)
target_link_libraries(kiln_problem PUBLIC kiln::kiln nlohmann_json::nlohmann_json)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(kiln_cli ${sources})
add_executable(kiln::cli ALIAS kiln_cli)
file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(kiln_cli PROPERTIES
  OUTPUT_NAME kiln
  EXPORT_NAME cli
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin
  INSTALL_RPATH "${own_folder}/${to_libraries}")
kiln_use_utf8(kiln_cli)
target_compile_definitions(kiln_cli PRIVATE KILN_VERSION="${PROJECT_VERSION}")
# The work is done in the library; optimizing the two parsers' headers would only triple the build time.
target_compile_options(kiln_cli PRIVATE ${unoptimized})
target_link_libraries(kiln_cli PRIVATE kiln_problem CLI11::CLI11)
