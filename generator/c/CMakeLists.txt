# kiln::c is a shared library in any build. It has its own copy of Kiln, and exports only what <kiln/kiln.h> declares.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(kiln_c_objects OBJECT ${sources})
# The sources share their headers and many instances of templates, so they are always one translation unit.
set_target_properties(kiln_c_objects PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_definitions(kiln_c_objects PRIVATE KILN_DETAIL_C_EXPORTS KILN_VERSION="${PROJECT_VERSION}")
target_compile_options(kiln_c_objects PRIVATE ${strict_math} $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
target_link_libraries(kiln_c_objects PRIVATE kiln_objects)

add_library(kiln_c SHARED $<TARGET_OBJECTS:kiln_objects> $<TARGET_OBJECTS:kiln_c_objects>)
add_library(kiln::c ALIAS kiln_c)
set_target_properties(kiln_c PROPERTIES
  EXPORT_NAME c
  LINKER_LANGUAGE CXX
  WINDOWS_EXPORT_ALL_SYMBOLS OFF
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_include_directories(kiln_c INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(kiln_c PRIVATE kiln_objects)
if(APPLE)
  target_link_options(kiln_c PRIVATE "LINKER:-exported_symbol,_kiln_*" LINKER:-dead_strip)
elseif(NOT WIN32)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/kiln_c.map)
  target_link_options(kiln_c PRIVATE "LINKER:--version-script=${exports}" LINKER:--gc-sections)
  set_target_properties(kiln_c PROPERTIES LINK_DEPENDS ${exports})
endif()

if(KILN_INSTALL)
  # It is optional, with an export of its own, so that a build of only the C++ targets can be installed.
  install(TARGETS kiln_c EXPORT kiln-c-targets OPTIONAL)
  install(EXPORT kiln-c-targets NAMESPACE kiln:: DESTINATION ${package_folder})

  configure_file(kiln_c.pc.in kiln_c.pc.in @ONLY)
  file(GENERATE OUTPUT $<CONFIG>/kiln_c.pc INPUT ${CMAKE_CURRENT_BINARY_DIR}/kiln_c.pc.in)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/$<CONFIG>/kiln_c.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()
