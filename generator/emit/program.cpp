#include <kiln/emit/program.hpp>

#include <algorithm>
#include <utility>

namespace kiln::detail {
namespace {

SignatureSlot slot_of(const Node& parameter, const TypeNames& types) {
  const Type& type = parameter.type;
  Text spelling;
  types.write(spelling, type, true);
  SignatureSlot slot{parameter.name, std::string(spelling.view()), "image"};
  if (type.scalar == Scalar::image) return slot;
  slot.kind = type.pointer ? space_names[static_cast<unsigned>(type.space)] : "value";
  slot.bytes = size_of(type);
  return slot;
}

}  // namespace

Generated print(const Module& module) {
  LaunchNeeds needs;
  const ProgramPrinter printed(module, &needs);
  const Function& kernel = *module.functions[module.entry];
  Generated generated;
  generated.text = printed.head.view();
  generated.origins.resize(static_cast<std::size_t>(std::ranges::count(generated.text, '\n')));
  generated.text += printed.code.text.view();
  for (const Id origin : printed.code.origins) generated.origins.push_back(module.origins[origin]);
  generated.entry = printed.entry.view();
  generated.local_size = kernel.local_size;
  generated.local_bytes = printed.local_bytes;
  generated.features = printed.prelude.features;
  generated.fast_math = module.target.math == Math::fast;
  for (Id i = kernel.declared; i < kernel.graph.parameters.size; ++i) {
    const Node& hidden = kernel.graph[kernel.graph.parameters[i]];
    if (hidden.type.pointer) {
      generated.reports = true;
    } else {
      generated.measured.push_back(static_cast<unsigned>(hidden.bits));
    }
  }
  // A line of Kiln's own would tell a user nothing.
  const bool has_lines = !module.is_library || module.target.checked;
  for (const Node& site : printed.prelude.sites) {
    generated.sites.push_back({static_cast<Fault>(site.bits), site.text != nullptr ? site.text : "",
                               module.origins[has_lines ? site.origin : 0]});
  }
  generated.is_library = module.is_library;
  generated.needs = std::move(needs);
  generated.reports_later = !module.target.checked;
  for (const Id id : kernel.graph.parameters)
    generated.signature.push_back(slot_of(kernel.graph[id], printed.prelude.types));
  return generated;
}

}  // namespace kiln::detail
