// Compiles the `Accessors` of the common element types.
#include <kiln/array/element_type.hpp>

namespace kiln::detail::lazy {

template struct Accessors<bool>;
template struct Accessors<std::int32_t>;
template struct Accessors<std::uint32_t>;
template struct Accessors<std::int64_t>;
template struct Accessors<std::uint64_t>;
template struct Accessors<float>;
template struct Accessors<double>;

}  // namespace kiln::detail::lazy
