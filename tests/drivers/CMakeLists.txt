add_executable(default_platform default_platform.cpp)
target_link_libraries(default_platform PRIVATE kiln::kiln)
