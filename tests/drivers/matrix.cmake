# Every case runs on the default device. These suites run again on each further driver, in one process each.
set(device_suites algo array debug ext fft fuzz gemm group lang sort)

# Leaves a case out on one driver, whose own bug fails it. `*` matches any text, and must stand for a comma.
function(exclude folder driver case reason)
  set(excluded_${folder}_${driver} "${excluded_${folder}_${driver}}${case}," PARENT_SCOPE)
endfunction()

exclude(algo oclgrind "threads that share*" "it aborts when two threads launch at once")
exclude(algo oclgrind "long inputs*" "it would need an hour")
exclude(algo oclgrind "lengths beyond*" "it would need days")
exclude(algo rusticl "lengths beyond*" "it is too slow")
exclude(lang rusticl "signed zeros and NaNs survive*" "it folds -0.0f + 0.0f and inf * 0.0f even in strict mode")
exclude(lang rusticl "printf sizes its conversions*" "it prints %% as two signs")
exclude(array oclgrind "every element of 2^24*" "it would take hours")
exclude(array rusticl "every element of 2^24*" "the default device covers it, and it is slow")
exclude(debug oclgrind "threads that share*" "it aborts when two threads launch at once")
exclude(fft oclgrind "large*" "it is too slow")
exclude(fft rusticl "large*" "it is too slow")
exclude(fft rusticl "a seeded sample*" "its compiler is slow on wide vectors")
exclude(fuzz rusticl "*" "its compiler crashes on nested structs (seeds 2 and 10) and miscomputes ulong4 (seed 3)")
exclude(gemm oclgrind "large*" "it is too slow")
exclude(group rusticl "a group combines structs*" "it stops updating a nested struct after a loop's first pass")
exclude(group rusticl "a loop scans tile after tile*" "the same fault")
exclude(group rusticl "tiles of structs*" "its compiler is too slow on nested structs")
exclude(group rusticl "subgroups exchange*" "the same fault and slowness")

# Sets DRIVER_command, the prefix that runs a program on that driver, with only the given libraries installed.
function(define_driver driver)
  cmake_parse_arguments(PARSE_ARGV 1 the "" "" "LIBRARIES;WITH")
  set(vendors ${CMAKE_CURRENT_BINARY_DIR}/vendors/${driver}/)
  foreach(library IN LISTS the_LIBRARIES)
    if(NOT ${library})
      message(STATUS "Leaving out the tests on ${driver}, since ${library} was not found")
      return()
    endif()
    file(WRITE ${vendors}${library}.icd "${${library}}\n")
  endforeach()
  set(${driver}_command ${CMAKE_COMMAND} -E env OCL_ICD_VENDORS=${vendors} KILN_DEVICE=${driver} ${the_WITH}
    PARENT_SCOPE)
endfunction()

define_driver(pocl LIBRARIES KILN_POCL_ICD)
define_driver(rusticl LIBRARIES KILN_RUSTICL_ICD WITH RUSTICL_ENABLE=llvmpipe,swrast)
define_driver(oclgrind LIBRARIES KILN_OCLGRIND_ICD WITH KILN_FUZZ_PROGRAMS=40 ${CMAKE_CURRENT_LIST_DIR}/simulate)
define_driver(socl LIBRARIES KILN_SOCL_ICD KILN_POCL_ICD
  WITH STARPU_OPENCL_ON_CPUS=1 STARPU_SILENT=1 STARPU_HOME=${CMAKE_CURRENT_BINARY_DIR}/vendors)

function(add_run driver name folder)
  if(${driver}_command)
    add_test(NAME ${driver}:${name} COMMAND ${${driver}_command} $<TARGET_FILE:test_${folder}> ${ARGN})
    set_tests_properties(${driver}:${name} PROPERTIES TIMEOUT 600 FAIL_REGULAR_EXPRESSION "test cases: +0 ")
  endif()
endfunction()

set(pocl_runs)
foreach(folder IN LISTS device_suites)
  if(TARGET test_${folder})
    foreach(driver IN ITEMS rusticl oclgrind)
      if(NOT "${excluded_${folder}_${driver}}" STREQUAL "*,")
        add_run(${driver} ${folder} ${folder} --test-case-exclude=${excluded_${folder}_${driver}})
      endif()
    endforeach()
    string(APPEND pocl_runs "  add_test(pocl:${folder} \${pocl_command} [[$<TARGET_FILE:test_${folder}>]])\n")
  endif()
endforeach()

# PoCL needs runs of its own only where it is not the default, and that is known only when the tests start.
if(pocl_command)
  file(GENERATE OUTPUT pocl_runs.cmake CONTENT "set(pocl_command [[${pocl_command}]])
execute_process(COMMAND [[$<TARGET_FILE:default_platform>]] OUTPUT_VARIABLE platform)
if(platform AND NOT platform MATCHES \"^Portable Computing Language\")
${pocl_runs}endif()\n")
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_BINARY_DIR}/pocl_runs.cmake)
endif()

# Devices that allow only small groups. Oclgrind's gets the forms for GPUs.
set(limited_sorts "--test-case=slices of one array*,a comparator may hold*")
add_run(oclgrind sort_in_groups_of_64 sort ${limited_sorts})
add_run(oclgrind sort_in_groups_of_1 sort ${limited_sorts})
if(oclgrind_command)
  set_tests_properties(oclgrind:sort_in_groups_of_64 PROPERTIES ENVIRONMENT OCLGRIND_MAX_WGSIZE=64)
  set_tests_properties(oclgrind:sort_in_groups_of_1 PROPERTIES ENVIRONMENT OCLGRIND_MAX_WGSIZE=1)
endif()

if(pocl_command)
  foreach(items IN ITEMS 1 64)
    set(pocl_groups_of_${items}_command ${pocl_command} POCL_MAX_WORK_GROUP_SIZE=${items})
    add_run(pocl_groups_of_${items} algo algo "--test-case=scans and*,histograms*,the manual*")
    add_run(pocl_groups_of_${items} array array "--test-case=a statement is right*,row-major*,assignments and red*")
  endforeach()
endif()

add_run(socl debug debug "--test-case=a padded local tile*,the manual's fault*")

# The planted case passes its own assertions. One run must fail all the same, and the other must say why.
add_run(oclgrind planted_race_fails debug "--test-case=a planted race" --no-skip)
add_run(oclgrind planted_race_is_named debug "--test-case=a planted race" --no-skip)
if(oclgrind_command)
  set_tests_properties(oclgrind:planted_race_fails PROPERTIES WILL_FAIL TRUE)
  set_tests_properties(oclgrind:planted_race_is_named PROPERTIES
    PASS_REGULAR_EXPRESSION "Status: SUCCESS.*Oclgrind found faults.*data race at local memory")
endif()
