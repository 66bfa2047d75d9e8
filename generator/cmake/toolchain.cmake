# What each compiler and each operating system needs. "MSVC" here includes clang-cl.

# Recording and printing a kernel of some size in a constant expression passes the compilers' default limits.
set(gcc_constexpr_limits -fconstexpr-ops-limit=4294967296 -fconstexpr-loop-limit=16777216 -fconstexpr-depth=2048)
set(clang_constexpr_limits -fconstexpr-steps=2147483647 -fconstexpr-depth=2048)

# The options for all code that includes Kiln's headers. The package's users choose among them by their own compiler.
set(is_gcc "$<COMPILE_LANG_AND_ID:CXX,GNU>")
set(is_clang "$<COMPILE_LANG_AND_ID:CXX,Clang,AppleClang>")
set(is_msvc "$<COMPILE_LANG_AND_ID:CXX,MSVC>")
set(header_options
  "$<${is_gcc}:${gcc_constexpr_limits}>"
  "$<${is_msvc}:/constexpr:steps2147483647;/constexpr:depth2048;/Zc:preprocessor;/permissive-;/utf-8;/bigobj>")
if(MSVC)
  list(TRANSFORM clang_constexpr_limits PREPEND /clang: OUTPUT_VARIABLE through_clang_cl)
  list(APPEND header_options "$<${is_clang}:${through_clang_cl}>")
else()
  list(APPEND header_options "$<${is_clang}:${clang_constexpr_limits}>")
endif()
if(MINGW)
  # Each instance of a template takes sections of its own, and an ordinary object file holds 32,767.
  list(APPEND header_options "$<${is_gcc}:-Wa,-mbig-obj>")
endif()

# strict_math holds whatever flags a host project sets: results are checked for NaN, and a seed gives the same search
# on every processor only if no multiplication is fused with an addition.
# separate_functions lets a program or a plug-in that links the archive drop what it does not call.
if(MSVC)
  set(strict_math /fp:precise)
  set(separate_functions /Gy /Gw)
  set(vectorized "")  # It refuses to optimize one file of a build that has its run-time checks.
  set(unoptimized /Od)
else()
  set(strict_math -fno-fast-math -ffp-contract=off)
  if(NOT MINGW)  # Its tools take time in the square of the number of sections.
    set(separate_functions -ffunction-sections -fdata-sections)
  endif()
  set(vectorized -O3 -fno-trapping-math)
  set(unoptimized -O0)
endif()
# The tests and the examples use it too.
set(unoptimized ${unoptimized} PARENT_SCOPE)

if(WIN32)
  set(os_folders windows)
  set(os_libraries ntdll)
  set(os_definitions NOMINMAX WIN32_LEAN_AND_MEAN _WIN32_WINNT=0x0A00 _CRT_SECURE_NO_WARNINGS)
elseif(APPLE)
  set(os_folders posix|macos)
  set(own_folder @loader_path)
elseif(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  set(os_folders posix|linux)
  set(os_libraries ${CMAKE_DL_LIBS})
  set(own_folder $ORIGIN)
else()
  message(FATAL_ERROR "Kiln runs on Linux, Windows and macOS. For ${CMAKE_SYSTEM_NAME}, add a folder to generator/os.")
endif()

# Makes a program of Kiln's own take its arguments as UTF-8 on Windows.
function(kiln_use_utf8 target)
  if(MSVC)
    target_sources(${target} PRIVATE ${PROJECT_SOURCE_DIR}/generator/os/windows/utf8.manifest)
  elseif(WIN32)
    target_sources(${target} PRIVATE ${PROJECT_SOURCE_DIR}/generator/os/windows/utf8.rc)
  endif()
endfunction()
