cmake_minimum_required(VERSION 3.25)

function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

file(REMOVE_RECURSE ${WORK})
run(${CMAKE_COMMAND} --install ${KILN_BUILD} --config "${CONFIG}" --prefix ${WORK}/installed)
file(RENAME ${WORK}/installed ${WORK}/moved)

# The build tree has a worker program too. This one leaves a mark, to show that it is the one that runs.
file(GLOB_RECURSE worker ${WORK}/moved/kiln-worker)
file(RENAME ${worker} ${worker}.real)
file(WRITE ${worker} "#!/bin/sh\n: >\"$0.ran\"\nexec \"$0.real\" \"$@\"\n")
file(CHMOD ${worker} PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)

run(${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR}/consumer -B ${WORK}/build -G ${GENERATOR}
  -DCMAKE_PREFIX_PATH=${WORK}/moved -DCMAKE_CXX_COMPILER=${COMPILER} "-DCMAKE_CXX_FLAGS=${FLAGS}")
run(${CMAKE_COMMAND} --build ${WORK}/build --config Debug)
run(${CMAKE_CTEST_COMMAND} --test-dir ${WORK}/build -C Debug --output-on-failure --no-tests=error)
if(NOT EXISTS ${worker}.ran)
  message(FATAL_ERROR "tune did not use the worker program of the moved package")
endif()
