# The records that Kiln's own algorithms ship, each beside its algorithm.
include(${CMAKE_CURRENT_LIST_DIR}/kiln-embed-records.cmake)

file(GLOB_RECURSE record_files CONFIGURE_DEPENDS records.json)
kiln_embed_records(kiln_objects
  FUNCTION kiln::detail::shipped_records HEADER kiln_shipped_records.hpp FILES ${record_files})
