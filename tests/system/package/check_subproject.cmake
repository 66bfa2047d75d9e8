include(${CMAKE_CURRENT_LIST_DIR}/steps.cmake)

# A repository of the files as they are now, committed or not, made without the user's own settings for git.
set(origin ${WORK}/origin)
foreach(part IN ITEMS CMakeLists.txt LICENSE examples generator include tests)
  file(COPY ${KILN_SOURCE}/${part} DESTINATION ${origin})
endforeach()
output_of(variables git rev-parse --local-env-vars)
string(REPLACE "\n" ";" variables ${variables})
foreach(variable IN LISTS variables)
  unset(ENV{${variable}})
endforeach()
set(ENV{GIT_CONFIG_GLOBAL} /dev/null)
run(git -C ${origin} init --quiet --initial-branch=main)
run(git -C ${origin} add --all)
run(git -C ${origin} -c user.name=test -c user.email=test@localhost commit --quiet --message=Snapshot)

# Joined translation units take a third of the time.
function(check_host)
  set(build ${WORK}/build)
  configure(${WORK}/host ${build} -DCMAKE_CXX_COMPILER_LAUNCHER=${LAUNCHER} -DKILN_LOAD_OPENCL_AT_RUN_TIME=ON
    -DCMAKE_UNITY_BUILD=ON ${ARGN})
  run(${CMAKE_COMMAND} --build ${build} --config Debug)
  run_with_worker_in(${build} ${ctest_in} ${build})

  # With a loader that cannot be opened, the program still starts.
  file(WRITE ${WORK}/broken/libOpenCL.so.1 "")
  file(GLOB program ${build}/tuned ${build}/Debug/tuned)
  execute_process(COMMAND ${CMAKE_COMMAND} -E env LD_LIBRARY_PATH=${WORK}/broken ${program} ERROR_VARIABLE complaint)
  expect("${complaint}" "install your GPU's OpenCL driver.*loader.*cannot be opened")

  output_of(tests ${ctest_in} ${build} --show-only)
  expect("${tests}" "Total Tests: 1$")
  run(${CMAKE_COMMAND} --install ${build} --config Debug --prefix ${WORK}/installed)
  file(GLOB_RECURSE installed RELATIVE ${WORK}/installed ${WORK}/installed/*)
  expect("${installed}" "^bin/tuned$")
endfunction()

# The second build takes the clone and the objects of the first, so the library is compiled once.
check_host(-DURL=file://${origin} -DCMAKE_CXX_VISIBILITY_PRESET=default)
check_host(-DURL= -DCMAKE_CXX_VISIBILITY_PRESET=hidden -DBUILD_SHARED_LIBS=ON)
