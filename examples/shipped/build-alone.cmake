# Copies the launchers of the bundle NAME from the folder FROM to the empty folder TO, and compiles them there
# with nothing but OpenCL's HEADERS: as C99, as C++, and for Windows. Given a HOST, it links that with OpenCL's
# LIBRARY, and runs it.
function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${TO} COMMAND_ECHO STDOUT COMMAND_ERROR_IS_FATAL ANY)
endfunction()

file(REMOVE_RECURSE ${TO})
file(COPY ${FROM}/${NAME}_launch.h ${FROM}/${NAME}_launch.c ${HOST} DESTINATION ${TO})
file(COPY ${HEADERS}/CL DESTINATION ${TO}/opencl)
set(strict -pedantic -Wall -Wextra -Werror -isystem opencl)

foreach(standard c++98 c++11)
  run(g++ -std=${standard} ${strict} -DCL_TARGET_OPENCL_VERSION=120 -fsyntax-only -x c++ ${NAME}_launch.h)
endforeach()

find_program(mingw x86_64-w64-mingw32-gcc)
if(mingw)
  run(${mingw} -std=c99 ${strict} -c ${NAME}_launch.c -o windows.o)
else()
  message(STATUS "MinGW was not found, so the launchers are not compiled for Windows")
endif()

run(gcc -std=c99 ${strict} -c ${NAME}_launch.c)
if(HOST)
  file(STRINGS ${TO}/${NAME}_launch.h stale REGEX "Left out")
  if(stale)
    message(FATAL_ERROR "The records no longer fit the kernel; tune it again:\n${stale}")
  endif()
  cmake_path(GET HOST FILENAME host)
  run(gcc -std=c99 ${strict} ${host} ${NAME}_launch.o ${LIBRARY} -pthread -lm -o host)
  run(${TO}/host)
endif()
