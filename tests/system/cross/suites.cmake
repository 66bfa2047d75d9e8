# The suites that run on a system other than x86-64 Linux, each in one process, under an emulator if there is one.
set(portable_suites
  os io emit lang group runtime tune tune/search tune/records algo algo/sort array registry system/debug system/fuzz c)
if(WIN32)
  list(APPEND portable_suites system/windows system/package)
endif()
if(TARGET kiln_cli)
  list(APPEND portable_suites cli)
endif()

# Leaves cases out under Wine. `*` matches any text, and must stand for a comma.
function(exclude_under_wine suite reason)
  if(WIN32 AND CMAKE_CROSSCOMPILING)
    list(JOIN ARGN , cases)
    set(excluded_${suite} "${excluded_${suite}}${cases}," PARENT_SCOPE)
  endif()
endfunction()

foreach(folder IN LISTS portable_suites)
  cmake_path(GET folder FILENAME suite)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  else()
    kiln_add_test_program(${suite} ${folder})
  endif()
endforeach()
