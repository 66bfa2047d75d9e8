# The records that Kiln's own algorithms ship.
include(${CMAKE_CURRENT_LIST_DIR}/kiln-embed-records.cmake)

find_package(nlohmann_json REQUIRED)
set(library kiln)
if(TARGET kiln_objects)
  set(library kiln_objects)
endif()
target_link_libraries(${library} PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

file(GLOB record_files CONFIGURE_DEPENDS algo/records/*.json)
kiln_embed_records(${library} FUNCTION kiln::detail::shipped_records HEADER kiln_shipped_records.hpp FILES ${record_files})
