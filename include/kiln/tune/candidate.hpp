#pragma once

#include <kiln/runtime/queue.hpp>
#include <kiln/tune/layout.hpp>

#include <array>
#include <memory>
#include <span>
#include <string_view>

namespace kiln {

class Candidate;

namespace detail::tuning {

struct Launch;
const Launch& launch_of(const Candidate& candidate) noexcept;

/// The target of the queue that holds the first array.
Target target_of(std::span<const Argument> arguments);

Candidate make_candidate(Generated generated, const Grid& grid, std::span<const Argument> arguments,
                         std::span<const std::string_view> names, std::span<const ElementLayout> layouts);

template <class Arg>
constexpr ElementLayout layout_of_argument() {
  if constexpr (DeviceElements<Arg>) {
    return element_layout<typename Arg::value_type>;
  } else {
    return {};
  }
}

}  // namespace detail::tuning

/// A recorded kernel with its grid and arguments, not yet built. It keeps its arrays alive. Made by
/// `candidate`.
class Candidate {
 private:
  friend const detail::tuning::Launch& detail::tuning::launch_of(const Candidate& candidate) noexcept;
  friend Candidate detail::tuning::make_candidate(detail::Generated generated, const Grid& grid,
                                                  std::span<const detail::Argument> arguments,
                                                  std::span<const std::string_view> names,
                                                  std::span<const detail::tuning::ElementLayout> layouts);
  Candidate() = default;

  std::shared_ptr<const detail::tuning::Launch> launch_;
};

/// What `queue.launch` with the same arguments would do, for `tune` to try. The kernel is recorded now, for
/// the device that holds the arrays, so its body may refer to local variables.
template <AnyKernel K, class... Args>
[[nodiscard]] Candidate candidate(const K& kernel, const Grid& grid, Args&&... arguments) {
  using Binding = detail::Binding<typename K::Parameters>;
  if constexpr (Binding::template accepts<Args...>()) {
    static_assert((detail::DeviceElements<std::remove_cvref_t<Args>> || ...),
                  "kiln: a candidate needs an array among its arguments, or it has no result to check");
    static constexpr std::array layouts{detail::tuning::layout_of_argument<std::remove_cvref_t<Args>>()...};
    const auto make = [&](std::span<const detail::Argument> bound) {
      return detail::tuning::make_candidate(kernel.generate(detail::tuning::target_of(bound)), grid, bound,
                                            Binding::names(kernel), layouts);
    };
    return Binding::bind(kernel, make, arguments...);
  } else {
    return detail::tuning::make_candidate({}, grid, {}, {}, {});
  }
}

}  // namespace kiln
