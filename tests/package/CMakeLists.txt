add_test(NAME "package: an outside project finds, links and runs a moved installation"
  COMMAND ${CMAKE_COMMAND}
    -DKILN_BUILD=${PROJECT_BINARY_DIR} -DWORK=${CMAKE_CURRENT_BINARY_DIR}/work -DCONFIG=$<CONFIG>
    -DCOMPILER=${CMAKE_CXX_COMPILER} "-DFLAGS=${CMAKE_CXX_FLAGS}" -DGENERATOR=${CMAKE_GENERATOR}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/check_package.cmake)

# Also a target here, so that the warnings and the linter see it.
add_library(package_consumer OBJECT EXCLUDE_FROM_ALL consumer/baked.cpp consumer/tuned.cpp)
set_target_properties(package_consumer PROPERTIES UNITY_BUILD OFF)
target_link_libraries(package_consumer PRIVATE kiln::headers)
