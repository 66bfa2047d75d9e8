// Rewrites the driver's PTX for sm_90a.
#include "runtime/programs/retarget.hpp"

#include <kiln/ir/sm_90a.hpp>
#include <kiln/runtime/errors.hpp>

#include "runtime/opencl.hpp"

namespace kiln::detail {

bool needs_retargeting(std::string_view source) {
  return source.find(matrix::sm_90a_mark) != std::string_view::npos;
}

std::string retargeted(std::string_view ptx) {
  std::string text;
  for (std::size_t at = 0; (at = ptx.find(matrix::sm_90a_mark)) != std::string_view::npos;) {
    text += ptx.substr(0, at);
    ptx.remove_prefix(at + matrix::sm_90a_mark.size());
  }
  text += ptx;

  constexpr std::string_view target = "\n.target sm_90";
  const std::size_t at = text.find(target);
  if (at == std::string::npos) {
    throw DeviceError(
        "the driver's binary is not PTX for sm_90, so it cannot be retargeted; set KILN_SM_90A=0",
        CL_INVALID_BINARY);
  }
  if (text[at + target.size()] != 'a') text.insert(at + target.size(), "a");
  // Warpgroups can pass registers on only if the assembler knows how many they start with.
  if (const std::size_t size = text.find(".reqntid");
      size != std::string::npos && text.find("setmaxnreg") != std::string::npos)
    text.insert(size, ".minnctapersm 1\n");
  return text;
}

}  // namespace kiln::detail
