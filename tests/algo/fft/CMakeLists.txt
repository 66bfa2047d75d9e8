find_path(KILN_FFTW_INCLUDE fftw3.h REQUIRED)
find_library(KILN_FFTW fftw3 REQUIRED)

kiln_add_test_program(fft)
target_include_directories(test_fft SYSTEM PRIVATE ${KILN_FFTW_INCLUDE})
target_link_libraries(test_fft PRIVATE ${KILN_FFTW})
