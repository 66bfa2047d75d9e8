// `add_tuned`, which puts a tuned kernel and its records into a `Bundle`.
#pragma once

#include <kiln/tune/tuned.hpp>
#include <kiln/validate/bundle.hpp>

#include <cstddef>
#include <source_location>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace kiln {

/// What `add_tuned` puts into a launcher. Set fields by name, in this order.
struct BundledOptions {
  /// The texts of record files: see `kiln_embed_records` in CMake.
  std::span<const std::string_view> records{};
  /// The loosest match at which a record runs. A launcher cannot verify one as `Tuned` does, so beyond
  /// `Match::exact` the variants' preconditions must be complete.
  Match trust = Match::exact;
  std::size_t rank = 1;  ///< How many sizes a shape has.
  std::string
      records_name{};  ///< The name that was given to `tuned`, if it is not the kernel's in the bundle.
  Target target{};     ///< For the default. Its `math` and `checked` hold for the other variants too.
};

namespace detail::records {
BundledKernel bundled_kernel(std::string_view name, const VariantFamily& family,
                             const BundledOptions& options);
}

/// Adds the default of `space`, and each variant that a record names, as one kernel. `space` and `make` are
/// as for `tuned`. Throws a `UsageError` unless the variants' grids and preconditions are formulas of
/// `problem_size`, and an `Error` if a file of records is damaged.
template <class Constraints, class... Params, class Make>
void add_tuned(Bundle& bundle, std::string_view name, const SearchSpace<Constraints, Params...>& space,
               Make make, const BundledOptions& options = {},
               std::source_location where = std::source_location::current()) {
  using namespace detail::records;
  bundle.add_variants(bundled_kernel(name, family_of(space, std::move(make)), options), where);
}

}  // namespace kiln
