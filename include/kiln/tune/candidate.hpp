// The launches that one configuration stands for in a search.
#pragma once

#include <kiln/runtime/queue.hpp>

#include <array>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace kiln {

class Candidate;

namespace detail::algo {
class Capture;
}

namespace detail::tuning {

struct Launches;
const Launches& launches_of(const Candidate& candidate) noexcept;

/// The target of the queue that holds the first array.
Target target_of(std::span<const Argument> arguments);

Candidate make_candidate(Generated generated, const Grid& grid, std::span<const Argument> arguments,
                         std::span<const std::string_view> names, std::span<const Type> elements);

template <class Arg>
constexpr Type element_of_argument() {
  if constexpr (Storable<Arg>) {
    return type_of<Arg>;
  } else if constexpr (requires { requires Storable<std::remove_const_t<typename Arg::value_type>>; }) {
    return type_of<std::remove_const_t<typename Arg::value_type>>;
  } else {
    return {};
  }
}

}  // namespace detail::tuning

/// One or more recorded kernels with their grids and arguments, not yet built. Made by `candidate`. It is
/// immutable, cheap to copy, and keeps its arrays alive.
class Candidate {
 public:
  /// For Kiln's own layers.
  explicit Candidate(detail::tuning::Launches launches);

  /// These launches and then those of `next`. They are timed from the start of the first to the end of the
  /// last.
  [[nodiscard]] Candidate then(const Candidate& next) const;

  /// Says that `array` is working memory: what it holds before and after means nothing, and is not checked.
  template <class T>
  [[nodiscard]] Candidate with_scratch(const Array<T>& array) const {
    return with_scratch(detail::region_of(array), false);
  }
  /// The same, for working memory that is set to zero before the first launch, each time.
  template <class T>
  [[nodiscard]] Candidate with_zeroed_scratch(const Array<T>& array) const {
    return with_scratch(detail::region_of(array), true);
  }

  /// Adds the same work on arrays of another shape. It must be right too, but is never timed or launched.
  /// Call it last, since `then` throws a `UsageError` after it.
  [[nodiscard]] Candidate also_check(const Candidate& other_shape) const;

  /// Builds the kernels and queues them on the arrays' queue. Returns the last one's event.
  Event launch() const;
  /// The OpenCL C of each distinct kernel.
  [[nodiscard]] std::string source() const;

 private:
  friend const detail::tuning::Launches& detail::tuning::launches_of(const Candidate& candidate) noexcept;
  friend class detail::algo::Capture;
  [[nodiscard]] Candidate with_scratch(const detail::Region& region, bool zeroed) const;

  std::shared_ptr<const detail::tuning::Launches> launches_;
};

/// What `queue.launch` with the same arguments would do, for `tune` to try. The kernel is recorded now, for
/// the device that holds the arrays, so its body may refer to local variables.
template <AnyKernel K, class... Args>
[[nodiscard]] Candidate candidate(const K& kernel, const Grid& grid, Args&&... arguments) {
  using Binding = detail::Binding<typename K::Parameters>;
  if constexpr (Binding::template accepts<Args...>()) {
    static constexpr std::array<detail::Type, sizeof...(Args)> elements{
        detail::tuning::element_of_argument<std::remove_cvref_t<Args>>()...};
    const auto make = [&](std::span<const detail::Argument> bound) {
      return detail::tuning::make_candidate(kernel.generate(detail::tuning::target_of(bound)), grid, bound,
                                            Binding::names(kernel), elements);
    };
    return Binding::bind(kernel, make, arguments...);
  } else {
    return detail::tuning::make_candidate({}, grid, {}, {}, {});
  }
}

}  // namespace kiln
