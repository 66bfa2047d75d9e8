// Reads a built kernel's parameters from the driver.
#include "runtime/programs/driver_signature.hpp"

#include <algorithm>

#include "emit/signature.hpp"
#include "runtime/text.hpp"

namespace kiln::detail {
namespace {

CompiledParameter parameter_at(cl_kernel kernel, cl_uint index) {
  constexpr const char* action = "asking for a kernel's parameters";
  const auto space = query<cl_kernel_arg_address_qualifier>(action, clGetKernelArgInfo, kernel, index,
                                                            CL_KERNEL_ARG_ADDRESS_QUALIFIER);
  const auto access = query<cl_kernel_arg_access_qualifier>(action, clGetKernelArgInfo, kernel, index,
                                                            CL_KERNEL_ARG_ACCESS_QUALIFIER);
  const auto qualifiers = query<cl_kernel_arg_type_qualifier>(action, clGetKernelArgInfo, kernel, index,
                                                              CL_KERNEL_ARG_TYPE_QUALIFIER);
  return {query_text(action, clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_NAME),
          query_text(action, clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_TYPE_NAME),
          space == CL_KERNEL_ARG_ADDRESS_CONSTANT ? "constant"
          : space == CL_KERNEL_ARG_ADDRESS_LOCAL  ? "local"
                                                  : "global",
          (qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0 || access == CL_KERNEL_ARG_ACCESS_READ_ONLY};
}

}  // namespace

void require_entry(cl_program program, const Generated& generated) {
  std::string names =
      query_text("asking for a program's kernels", clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES);
  std::ranges::replace(names, ';', '\n');
  const std::vector<std::string_view> kernels = split_lines(names);
  if (std::ranges::count(kernels, generated.entry) == 0) refuse_entry(generated, join_each(kernels, ", "));
}

void check_with_driver(cl_context context, const Device& device, cl_kernel kernel, const Generated& generated,
                       const std::string& flags) {
  std::vector<CompiledParameter> parameters(
      query<cl_uint>("clGetKernelInfo", clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS));
  for (cl_uint i = 0; i < parameters.size(); ++i) parameters[i] = parameter_at(kernel, i);

  // Nothing is optimized or linked, so this takes a fraction of a build's time.
  check_signature(generated, parameters, [&](const std::string& assertions) {
    const std::string source = generated.text + assertions, options = "-w -cl-opt-disable " + flags;
    const char* text = source.c_str();
    const auto program =
        create("clCreateProgramWithSource", clCreateProgramWithSource, context, 1U, &text, nullptr);
    cl_device_id id = device.native();
    const cl_int code =
        clCompileProgram(program.get(), 1, &id, options.c_str(), 0, nullptr, nullptr, nullptr, nullptr);
    if (code == CL_COMPILE_PROGRAM_FAILURE || code == CL_BUILD_PROGRAM_FAILURE) return false;
    check(code, join("checking the parameters of kernel '", generated.entry, "'").c_str());
    return true;
  });
}

}  // namespace kiln::detail
