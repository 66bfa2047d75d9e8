# What the check_*.cmake scripts share. Each works in the empty folder WORK, on a copy of the outside projects.
cmake_minimum_required(VERSION 3.25)

file(REMOVE_RECURSE ${WORK})
file(COPY ${CMAKE_CURRENT_LIST_DIR}/inputs/consumer ${CMAKE_CURRENT_LIST_DIR}/inputs/host DESTINATION ${WORK})
file(COPY ${KILN_SOURCE}/examples/plus_one.cpp ${KILN_SOURCE}/tests/tune/records/version_1.json DESTINATION ${WORK}/consumer)
set(ENV{KILN_CACHE_DIR} ${WORK}/cache)

function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

function(output_of result)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE text OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

function(expect text pattern)
  if(NOT text MATCHES "${pattern}")
    message(FATAL_ERROR "Expected '${pattern}' in: ${text}")
  endif()
endfunction()

function(configure source build)
  run(${CMAKE_COMMAND} -S ${source} -B ${build} -G ${GENERATOR} -DCMAKE_CXX_COMPILER=${COMPILER} ${ARGN})
endfunction()

function(install_and_move prefix)
  run(${CMAKE_COMMAND} --install ${KILN_BUILD} --config "${CONFIG}" --prefix ${WORK}/installed OUTPUT_QUIET)
  file(RENAME ${WORK}/installed ${prefix})
endfunction()

# Runs a command that must tune with the worker program under `folder`, although Kiln's build tree has one too.
function(run_with_worker_in folder)
  file(GLOB_RECURSE worker ${folder}/kiln-worker)
  file(RENAME ${worker} ${worker}.real)
  file(WRITE ${worker} "#!/bin/sh\n: >\"$0.ran\"\nexec \"$0.real\" \"$@\"\n")
  file(CHMOD ${worker} PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  run(${ARGN})
  if(NOT EXISTS ${worker}.ran)
    message(FATAL_ERROR "tune did not use ${worker}")
  endif()
  file(RENAME ${worker}.real ${worker})
  file(REMOVE ${worker}.ran)
endfunction()

set(ctest_in ${CMAKE_CTEST_COMMAND} -C Debug --output-on-failure --no-tests=error --test-dir)
