include(${CMAKE_CURRENT_LIST_DIR}/steps.cmake)

install_and_move(${WORK}/moved)
set(ENV{PKG_CONFIG_PATH} "${WORK}/moved/${LIBDIR}/pkgconfig:$ENV{PKG_CONFIG_PATH}")
string(REPLACE "GNU" "gcc" compiler ${COMPILER_ID})
string(TOLOWER ${compiler} compiler)

# Through the shell, as the manual has it, which would mangle any flag that needs quotes.
file(WRITE ${WORK}/build.sh [[
$CXX -std=c++20 -c consumer/tuned.cpp $(pkg-config --cflags kiln) $(pkg-config --variable=$1_constexpr_flags kiln)
$CXX tuned.o -o tuned $(pkg-config --libs kiln) -Wl,-rpath,$(pkg-config --variable=libdir kiln)
$CXX tuned.o -o tuned_static $(pkg-config --libs --static kiln)
test -x $(pkg-config --variable=worker kiln)
]])
run(${CMAKE_COMMAND} -E env "CXX=${COMPILER} ${FLAGS}" sh -ex build.sh ${compiler} WORKING_DIRECTORY ${WORK})
run_with_worker_in(${WORK}/moved ${WORK}/tuned)
