# A toolchain file that builds for 64-bit Windows with MinGW-w64, and runs the programs under Wine.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc-posix)
set(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++-posix)
set(CMAKE_RC_COMPILER x86_64-w64-mingw32-windres)
# MinGW's own take minutes over unoptimized objects, as with-llvm-tools says of its assembler.
find_program(CMAKE_AR llvm-ar-19 REQUIRED)
find_program(CMAKE_NM llvm-nm-19 REQUIRED)
find_program(CMAKE_RANLIB llvm-ranlib-19 REQUIRED)
set(CMAKE_CROSSCOMPILING_EMULATOR ${CMAKE_CURRENT_LIST_DIR}/wine)

include(${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake)

# An import library needs only the names of the DLL's functions.
if(NOT EXISTS ${CMAKE_FIND_ROOT_PATH}/lib/libOpenCL.dll.a)
  file(STRINGS /usr/include/CL/cl.h names REGEX "^cl[A-Za-z0-9]+ *\\(")
  string(REGEX MATCHALL "(^|;)cl[A-Z][A-Za-z0-9]+" names "${names}")
  list(JOIN names "\n" names)
  file(WRITE ${CMAKE_FIND_ROOT_PATH}/lib/OpenCL.def "LIBRARY OpenCL.dll\nEXPORTS\n${names}\n")
  execute_process(COMMAND x86_64-w64-mingw32-dlltool -d OpenCL.def -l libOpenCL.dll.a
    WORKING_DIRECTORY ${CMAKE_FIND_ROOT_PATH}/lib COMMAND_ERROR_IS_FATAL ANY)
endif()
