file(GLOB sources CONFIGURE_DEPENDS *.cpp survey/*.cpp)
if(NOT sources)
  return()
endif()

find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(kiln_bench ${sources})
target_include_directories(kiln_bench PRIVATE ${PROJECT_SOURCE_DIR}/examples)
set(KILN_BENCH_OPTIMIZATION -O2 CACHE STRING "For kiln_bench; -O0 suits a build that only checks that it compiles")
target_compile_options(kiln_bench PRIVATE ${KILN_BENCH_OPTIMIZATION})
# As one translation unit it would keep one core busy long after the rest of the build.
set_target_properties(kiln_bench PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME group)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
endforeach()
target_compile_definitions(kiln_bench PRIVATE
  KILN_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  "KILN_USER_OPTIONS=\"$<JOIN:$<TARGET_PROPERTY:kiln_headers,INTERFACE_COMPILE_OPTIONS>, >\""
  KILN_CXX_COMPILER="${CMAKE_CXX_COMPILER}")
target_link_libraries(kiln_bench PRIVATE kiln::kiln kiln_opencl CLI11::CLI11 nlohmann_json::nlohmann_json)

# The C launchers that tests/validate/bundle generates.
enable_language(C)
target_link_libraries(kiln_bench PRIVATE samples_launch)

# The short program whose start is timed.
add_executable(first_result start/main.cpp)
target_link_libraries(first_result PRIVATE kiln::kiln kiln_opencl)
add_dependencies(kiln_bench first_result)
target_compile_definitions(kiln_bench PRIVATE KILN_FIRST_RESULT="$<TARGET_FILE:first_result>")
target_include_directories(kiln_bench PRIVATE ${PROJECT_SOURCE_DIR}/generator)

# A peer's rows are built if its header and its libraries are found. CMAKE_PREFIX_PATH adds places to look.
function(kiln_add_peer peer header)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "SOURCE" "LIBRARIES")
  find_path(KILN_${peer}_INCLUDE ${header})
  set(libraries "")
  foreach(library IN LISTS arg_LIBRARIES)
    string(TOUPPER KILN_${library} variable)
    find_library(${variable} ${library})
    list(APPEND libraries ${${variable}})
  endforeach()
  if(NOT KILN_${peer}_INCLUDE OR libraries MATCHES NOTFOUND)
    message(STATUS "kiln_bench leaves out the rows against ${peer}, which was not found")
    return()
  endif()
  target_sources(kiln_bench PRIVATE ${arg_SOURCE})
  target_include_directories(kiln_bench SYSTEM PRIVATE ${KILN_${peer}_INCLUDE})
  target_link_libraries(kiln_bench PRIVATE ${libraries})
  target_compile_definitions(kiln_bench PRIVATE KILN_BENCH_${peer})
endfunction()

kiln_add_peer(OPENBLAS cblas.h LIBRARIES openblas)
kiln_add_peer(FFTW fftw3.h LIBRARIES fftw3_threads fftw3f_threads fftw3 fftw3f)
kiln_add_peer(CLBLAST clblast_c.h LIBRARIES clblast)
kiln_add_peer(CLFFT clFFT.h LIBRARIES clFFT SOURCE fft_peers/clfft.cpp)

# Without OpenMP, Eigen would use one core against Kiln's all.
find_package(Eigen3 3.4 QUIET NO_MODULE)
find_package(OpenMP QUIET COMPONENTS CXX)
if(Eigen3_FOUND AND OpenMP_CXX_FOUND)
  target_sources(kiln_bench PRIVATE sparse_peers/eigen.cpp)
  target_link_libraries(kiln_bench PRIVATE Eigen3::Eigen OpenMP::OpenMP_CXX)
  target_compile_definitions(kiln_bench PRIVATE KILN_BENCH_EIGEN)
else()
  message(STATUS "kiln_bench leaves out the rows against Eigen, since it or OpenMP was not found")
endif()

# VkFFT's rows run only on a GPU, and its header of 30,000 lines is slow to compile.
option(KILN_BENCH_FFT "Also compare the FFT with VkFFT in kiln_bench" OFF)
if(KILN_BENCH_FFT)
  kiln_add_peer(VKFFT vkFFT.h SOURCE fft_peers/vkfft.cpp)
  set_source_files_properties(fft_peers/vkfft.cpp PROPERTIES COMPILE_DEFINITIONS VKFFT_BACKEND=3)
endif()

# Rows against NVIDIA's libraries. nvcc compiles only the peers, one .cu file each, which include nothing of Kiln's.
option(KILN_BENCH_CUDA "Compare with NVIDIA's libraries in kiln_bench; needs the CUDA toolkit" OFF)
if(KILN_BENCH_CUDA)
  set(CMAKE_CUDA_ARCHITECTURES 90 CACHE STRING "The GPUs that the CUDA peers are compiled for")
  enable_language(CUDA)
  find_package(CUDAToolkit REQUIRED)
  file(GLOB peers CONFIGURE_DEPENDS cuda/*.cu)
  add_library(kiln_cuda_peers STATIC ${peers})
  set_target_properties(kiln_cuda_peers PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Debug>:-O2> CUDA_STANDARD 17)
  target_link_libraries(kiln_cuda_peers PRIVATE CUDA::cudart_static CUDA::cublas CUDA::cufft CUDA::cusolver CUDA::cusparse)
  target_link_libraries(kiln_bench PRIVATE kiln_cuda_peers)
  target_compile_definitions(kiln_bench PRIVATE KILN_BENCH_CUDA)
endif()
