add_executable(default_platform default_platform.cpp)
target_link_libraries(default_platform PRIVATE kiln::kiln)

add_library(disguise MODULE disguise.cpp)
target_link_libraries(disguise PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(disguise SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
target_compile_definitions(disguise PRIVATE CL_TARGET_OPENCL_VERSION=120)
# The programs that a test starts, such as Clang, load it too, and have no sanitizer's runtime.
target_compile_options(disguise PRIVATE -fno-sanitize=all)
target_link_options(disguise PRIVATE -fno-sanitize=all)
