# The suites that run on a system other than x86-64 Linux, each in one process, under an emulator if there is one.
set(portable_suites
  os io emit lang group tune/search algo algo/sort array registry system/debug system/fuzz c)
if(NOT APPLE)  # They watch processes, which support/processes.cpp cannot there.
  list(APPEND portable_suites runtime tune tune/records)
endif()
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

exclude_under_wine(lang "the driver prints to the host's own stream" "printf sizes*")
exclude_under_wine(runtime "the host's loader cannot call the null driver" "the host waits for a slow queue*")
exclude_under_wine(algo "they are slow, and the same everywhere" "*lengths beyond*")
if(BUILD_SHARED_LIBS)
  exclude_under_wine(runtime "spdlog is only headers here, so the DLL has its own loggers" "the host's logger*")
  exclude_under_wine(records "the same" "a new record replaces*")
endif()

# Under QEMU a kernel takes many seconds to build, so these suites run only a sample.
if(CMAKE_CROSSCOMPILING AND NOT WIN32)
  set(cases_lang "math built-ins*,device loops,branches run*,*struct*,*half*,a runaway*")
  set(cases_algo "the manual's algorithms*,integers are summed*,half is summed*")
  set(cases_sort "the manual's sorts")
endif()

# Under an emulator, the host's Clang validates the kernels.
if(CMAKE_CROSSCOMPILING)
  find_program(KILN_HOST_CLANG NAMES clang-19 clang REQUIRED)
  set(clang ${KILN_HOST_CLANG})
  if(WIN32)
    add_executable(host_clang system/cross/inputs/host_clang.cpp)
    target_compile_definitions(host_clang PRIVATE KILN_HOST_CLANG="${clang}")
    add_dependencies(kiln_test_support host_clang)
    set(clang ${test_programs}/host_clang)
  endif()
  file(APPEND ${CMAKE_CURRENT_BINARY_DIR}/environment.cmake "set(ENV{KILN_CLANG} [[${clang}]])\n")
endif()

foreach(folder IN LISTS portable_suites)
  cmake_path(GET folder FILENAME suite)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  else()
    kiln_add_test_program(${suite} ${folder})
  endif()
endforeach()
