// A kernel that runs the best known configuration for each device and shape.
#pragma once

#include <kiln/tune/records.hpp>
#include <kiln/tune/tune.hpp>
#include <kiln/tune/variant.hpp>

#include <array>
#include <memory>
#include <span>
#include <string>
#include <utility>

namespace kiln {

/// How a `Tuned` kernel chooses. Set fields by name, in this order.
struct TunedOptions {
  Records records{};  ///< Where winners are looked up and stored.
  /// Whether a call searches first, unless a record from this device and driver is near enough.
  bool tune_on_first_use = false;
  /// The factor by which a record's sizes may differ from a call's, in all, and still be near enough.
  double near_enough = 2;
  /// Whether a record is verified at each shape that it was not tuned for. Without that, the variants'
  /// preconditions must be complete.
  bool verify_each_shape = true;
  /// For searching and verifying. `reference` and `expected` belong to one call's arrays, and are refused.
  TuneOptions tuning{};
};

namespace detail::records {

/// A space and the function that makes its variants, with their types erased.
struct VariantFamily {
  tuning::ErasedSpace space;
  SharedFunction<AnyVariant(const tuning::ErasedSpace&, const int*)> make;
  const char* worker = nullptr;  ///< The caller's `worker_clue`.
};

/// The shape and arguments of one call. It owns nothing.
struct TunedCall {
  const ProblemShape& shape;
  std::span<const Argument> arguments;
  std::span<const Type> elements;
};

/// The untyped core of `Tuned`.
class AnyTuned {
 public:
  AnyTuned(const Queue& queue, std::string name, VariantFamily family, TunedOptions options);

  void enqueue(const TunedCall& call) const;
  [[nodiscard]] Event launch(const TunedCall& call) const;
  [[nodiscard]] Choice choice(const TunedCall& call) const;
  [[nodiscard]] TuneResult tune(const TunedCall& call) const;

  [[nodiscard]] std::string_view name() const noexcept;
  [[nodiscard]] std::string_view parameter_name(std::size_t index) const noexcept;

 private:
  class State;
  std::shared_ptr<State> state_;
};

template <class Instances, std::size_t instance, class Function>
auto typed_variant(Function& make, const tuning::ErasedSpace& space, const int* values) {
  if constexpr (Instances::template takes_values<instance, Function>()) {
    return Instances::template apply<instance>(make, values);
  } else {
    static_assert(std::is_invocable_v<Function&, const Configuration&>,
                  "kiln: the function given to tuned takes one argument for each param, in the order of the "
                  "search space, or else one const Configuration&");
    return make(space.configuration_of(values));
  }
}

template <class Instances, std::size_t instance, class Function>
using VariantOf = decltype(typed_variant<Instances, instance, Function>(
    std::declval<Function&>(), std::declval<tuning::ErasedSpace>(), nullptr));

template <class Instances, std::size_t instance, class Function>
AnyVariant erased_variant(Function& make, const tuning::ErasedSpace& space, const int* values) {
  static_assert(
      std::same_as<VariantOf<Instances, instance, Function>, VariantOf<Instances, 0, Function>>,
      "kiln: the kernels of all variants must have the same parameter types, since one call serves them");
  return tuning::ErasedAccess::erased(typed_variant<Instances, instance, Function>(make, space, values));
}

template <class Constraints, class... Params, class Make>
VariantFamily family_of(const SearchSpace<Constraints, Params...>& space, Make make) {
  using Instances = tuning::InstancesOf<Constraints, Params...>;
  static constexpr auto table = []<std::size_t... instance>(std::index_sequence<instance...>) {
    return std::array{&erased_variant<Instances, instance, Make>...};
  }(tuning::instance_indices<Instances>());
  const auto make_erased = [kept = std::make_shared<Make>(std::move(make))](const tuning::ErasedSpace& erased,
                                                                            const int* values) {
    return table[Instances::find(values)](*kept, erased, values);
  };
  return {tuning::ErasedAccess::erased(space), make_erased};
}

}  // namespace detail::records

/// A kernel that runs the best configuration known for each shape. Made by `tuned`; cheap to copy, and
/// thread-safe. The first call at a shape chooses, verifies and builds; later ones record, read and allocate
/// nothing.
template <class... Params>
class Tuned {
  using Binding = detail::Binding<detail::TypeList<Params...>>;
  using Core = detail::records::AnyTuned;

 public:
  /// For Kiln's own layers.
  explicit Tuned(Core core) noexcept : core_(std::move(core)) {}

  /// Queues a launch. The shape is a grid or a list of sizes.
  template <class... Args>
  void operator()(const ProblemShape& shape, Args&&... arguments) const {
    if constexpr (Binding::template accepts<Args...>()) call(&Core::enqueue, shape, arguments...);
  }
  /// Queues a launch and returns its event.
  template <class... Args>
  Event launch(const ProblemShape& shape, Args&&... arguments) const {
    return call(&Core::launch, shape, arguments...);
  }
  /// What a call with these arguments runs, and why. It prepares that call, and changes no argument.
  template <class... Args>
  Choice choice(const ProblemShape& shape, Args&&... arguments) const {
    return call(&Core::choice, shape, arguments...);
  }
  /// Searches now, on copies of the arguments, and stores the winner for later calls.
  template <class... Args>
  TuneResult tune(const ProblemShape& shape, Args&&... arguments) const {
    return call(&Core::tune, shape, arguments...);
  }

 private:
  template <class Result, class... Args>
  Result call(Result (Core::*action)(const detail::records::TunedCall&) const, const ProblemShape& shape,
              Args&... arguments) const {
    if constexpr (Binding::template accepts<Args...>()) {
      static constexpr std::array<detail::Type, sizeof...(Args)> elements{
          detail::tuning::element_of_argument<std::remove_cv_t<Args>>()...};
      return Binding::bind(
          core_,
          [&](std::span<const detail::Argument> bound) { return (core_.*action)({shape, bound, elements}); },
          arguments...);
    } else {
      return (core_.*action)({shape, {}, {}});
    }
  }

  Core core_;
};

namespace detail::records {

template <class AnyVariantType>
struct TunedFor {
  static_assert(sizeof(AnyVariantType*) == 0,
                "kiln: the function given to tuned must return variant(kernel, ...)");
};

template <class... Params>
struct TunedFor<Variant<TypeList<Params...>>> {
  using Type = Tuned<Params...>;
};

}  // namespace detail::records

/// A `Tuned` kernel whose records are kept under `name`. `make` takes one argument for each parameter, or one
/// `Configuration`, and returns a `variant`. It is kept, and called later from one thread at a time.
template <class Constraints, class... Params, class Make>
[[nodiscard]] auto tuned(const Queue& queue, std::string name,
                         const SearchSpace<Constraints, Params...>& space, Make make,
                         TunedOptions options = {}) {
  using namespace detail::records;
  using Result =
      typename TunedFor<VariantOf<detail::tuning::InstancesOf<Constraints, Params...>, 0, Make>>::Type;
  VariantFamily family = family_of(space, std::move(make));
  family.worker = detail::tuning::worker_clue;
  return Result(AnyTuned(queue, std::move(name), std::move(family), std::move(options)));
}

}  // namespace kiln
