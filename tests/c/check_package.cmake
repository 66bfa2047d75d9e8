# Builds the example against a moved installation, as a C project and with pkg-config, and lists what is exported.
include(${KILN_SOURCE}/tests/system/package/steps.cmake)

set(prefix ${WORK}/moved)
install_and_move(${prefix})
# Neither way may need the packages that the C++ library does.
run(${CMAKE_COMMAND} -S ${KILN_SOURCE}/examples/c -B ${WORK}/build -G ${GENERATOR} -DCMAKE_PREFIX_PATH=${prefix}
  -DCMAKE_C_COMPILER=${COMPILER} "-DCMAKE_C_FLAGS=${FLAGS}" -DCMAKE_DISABLE_FIND_PACKAGE_Boost=ON --no-warn-unused-cli)
run(${CMAKE_COMMAND} --build ${WORK}/build)

set(ENV{PKG_CONFIG_PATH} ${prefix}/${LIBDIR}/pkgconfig)
file(WRITE ${WORK}/build.sh [[
$CC -std=c99 "$1" $(pkg-config --cflags --libs kiln_c) -lOpenCL -Wl,-rpath,$(pkg-config --variable=libdir kiln_c)
]])
run(${CMAKE_COMMAND} -E env "CC=${COMPILER} ${FLAGS}" sh -ex build.sh ${KILN_SOURCE}/examples/c/product.c
  WORKING_DIRECTORY ${WORK})
run(${WORK}/a.out)

file(READ ${prefix}/include/kiln/kiln.h header)
string(REGEX MATCHALL "kiln_[a-z_]+\\(" declared "${header}")
list(TRANSFORM declared REPLACE "\\(" "")
list(SORT declared)
output_of(exported ${NM} --dynamic --defined-only --just-symbols ${prefix}/${LIBDIR}/libkiln_c.so)
string(REPLACE "\n" ";" exported "${exported}")
list(SORT exported)
expect("${exported}" "^${declared}$")
