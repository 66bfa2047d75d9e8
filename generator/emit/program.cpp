#include <kiln/emit/program.hpp>

#include <algorithm>

namespace kiln::detail {

Generated print(const Module& module) {
  const Printed printed(module);
  Generated generated;
  generated.text = printed.head.view();
  generated.origins.resize(static_cast<std::size_t>(std::ranges::count(generated.text, '\n')));
  generated.text += printed.code.text.view();
  for (const Id origin : printed.code.origins) generated.origins.push_back(module.origins[origin]);
  generated.entry = printed.entry.view();
  generated.local_size = module.local_size;
  generated.local_bytes = printed.local_bytes;
  generated.features = printed.features;
  return generated;
}

}  // namespace kiln::detail
