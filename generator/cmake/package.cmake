# `cpack` makes one package of all that is installed: a .deb on Linux, and an archive elsewhere.
if(WIN32 OR APPLE)
  set(CPACK_GENERATOR ZIP)
else()
  set(CPACK_GENERATOR DEB)
endif()
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_CONTACT "The Kiln project" CACHE STRING "The maintainer that the .deb names")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_PACKAGE_DESCRIPTION "Kiln is a C++20 library that prints specialized OpenCL C, launches it and tunes it.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_PACKAGE_NAME libkiln-dev)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd, clang-19 | clang (>= 1:15)")

# dpkg-shlibdeps finds what the programs load. These are what it takes to build against the library.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libboost-dev (>= 1.74)")
if(NOT BUILD_SHARED_LIBS)
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libspdlog-dev")
endif()
if(NOT BUILD_SHARED_LIBS AND NOT KILN_LOAD_OPENCL_AT_RUN_TIME)
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", ocl-icd-opencl-dev | opencl-dev")
endif()

# Windows has no package manager to bring the compiler's own libraries, so the archive holds them.
if(MINGW)
  foreach(library IN ITEMS libstdc++-6.dll libgcc_s_seh-1.dll libwinpthread-1.dll)
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${library} OUTPUT_VARIABLE path
      OUTPUT_STRIP_TRAILING_WHITESPACE)
    cmake_path(GET CMAKE_CXX_COMPILER PARENT_PATH beside_compiler)
    cmake_path(ABSOLUTE_PATH path BASE_DIRECTORY ${beside_compiler})
    if(EXISTS ${path})
      list(APPEND CMAKE_INSTALL_SYSTEM_RUNTIME_LIBS ${path})
    endif()
  endforeach()
endif()
include(InstallRequiredSystemLibraries)

include(CPack)
