// What the kernels of `scatter` and `scatter_add` share.
#pragma once

#include <kiln/algo/scatter.hpp>

#include <cstddef>
#include <cstdint>

namespace kiln::detail::algo {

/// Calls `use` with `index` if it is below `length`. Otherwise the queue's next wait throws.
void if_in_bounds(Builder& k, const Val<std::int64_t>& index, const Val<std::size_t>& length,
                  FunctionRef<void(const Val<std::size_t>&)> use);

}  // namespace kiln::detail::algo
