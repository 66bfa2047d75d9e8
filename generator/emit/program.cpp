// Prints a module at run time, and dumps or verifies its graphs if the environment asks for that.
#include <kiln/emit/program.hpp>

#include <algorithm>

#include <kiln/ir/error.hpp>

#include "io/files.hpp"
#include "io/text.hpp"
#include "ir/digest.hpp"
#include "ir/inspect.hpp"
#include "os/this_process.hpp"

namespace kiln::detail {
namespace {

/// Saves one graph in the module's own folder under `root`.
void dump_pass(const std::filesystem::path& root, const Module& module, int number, const std::string& title,
               const std::string& text) {
  // Beside the recording, only these two facts about the target change what the passes do.
  const std::string key = join(digest(module), module.target.fp16, module.target.kind == DeviceKind::gpu);
  const std::filesystem::path folder =
      root / join(module.functions[module.entry]->name, "-", stable_hash(key));
  const char* const zeros = number < 10 ? "00" : number < 100 ? "0" : "";
  std::error_code ignored;  // Writing the file then fails, and says why.
  std::filesystem::create_directories(folder, ignored);
  try {
    replace_file(folder / join(zeros, number, "-", title, ".txt"), text, Survives::process);
  } catch (const Error& error) {
    throw UsageError(
        join(error.what(), "; set KILN_DUMP_PASSES to a folder that can be written, or unset it"));
  }
}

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
  const std::string dump_root = os::environment_text("KILN_DUMP_PASSES");
  const bool verifies = os::environment_text("KILN_VERIFY_PASSES") == "1";
  int dumps = 0;
  const auto inspect = [&](const char* pass, const Function& function, const Graph& graph,
                           const EmitPlan& plan) {
    if (!dump_root.empty())
      dump_pass(path_of(dump_root), module, ++dumps, join(function.name, "-", pass),
                describe_graph(graph, plan));
    const std::string broken = verifies ? find_broken_invariant(graph, plan) : "";
    if (broken.empty()) return;
    throw InternalError(join("the graph of '", function.name, "' is broken after the pass '", pass,
                             "': ", broken, "; set KILN_DUMP_PASSES to a folder to see it"));
  };
  const PassObserver observer = inspect;
  Generated generated;
  const ProgramPrinter printed(module, &generated.needs, &observer);
  const Function& kernel = *module.functions[module.entry];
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
  generated.packs_numbers = module.packs_numbers();
  generated.reports_later = !module.target.checked;
  for (const Id id : kernel.graph.parameters)
    generated.signature.push_back(slot_of(kernel.graph[id], printed.prelude.types));
  return generated;
}

}  // namespace kiln::detail
