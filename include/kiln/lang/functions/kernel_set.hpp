// `program`, which puts several kernels into one source.
#pragma once

#include <boost/hana/at.hpp>
#include <boost/hana/basic_tuple.hpp>
#include <utility>

#include <kiln/lang/functions/kernel.hpp>

namespace kiln {

/// Kernels that share one source, and the functions in it. From `program`.
template <AnyKernel... Kernels>
class KernelSet {
  static_assert((detail::Recordable<Kernels> && ...),
                "kiln: program takes no source kernel; those of one text share a build as they are");

 public:
  /// One kernel of the set. It launches as any other, and all of a set's kernels need only one build.
  template <std::size_t Index>
  class Member;

  /// Copies the kernels. Two of one name are a `UsageError`.
  constexpr explicit KernelSet(const Kernels&... kernels) : kernels_(kernels...) {
    const std::string_view names[] = {kernels.name()...};
    for (const std::string_view& name : names) {
      for (const std::string_view* earlier = names; earlier != &name; ++earlier) {
        if (*earlier == name) detail::refuse("the kernels of one program need different names", name);
      }
    }
  }

  /// The kernel at `Index`, counted from 0, to launch.
  template <std::size_t Index>
    requires(Index < sizeof...(Kernels))
  [[nodiscard]] constexpr Member<Index> get() const {
    return Member<Index>(*this);
  }

  /// For Kiln's own layers; see `Kernel`.
  [[nodiscard]] detail::Generated generate(const Target& target) const {
    return detail::generate(*this, target, typename Member<0>::Parameters());
  }

  /// For Kiln's own layers: runs each body into a module, whose entry becomes the kernel at `entry`.
  constexpr void record(detail::Module& into, std::size_t entry = 0) const {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      const detail::Id entries[] = {(boost::hana::at_c<I>(kernels_).record(into), into.entry)...};
      into.entry = entries[entry];
    }(std::index_sequence_for<Kernels...>());
  }

 private:
  boost::hana::basic_tuple<Kernels...> kernels_;
};

template <AnyKernel... Kernels>
template <std::size_t Index>
class KernelSet<Kernels...>::Member {
 public:
  /// For Kiln's own layers.
  ///@{
  using Parameters = typename std::remove_cvref_t<decltype(boost::hana::at_c<Index>(
      std::declval<KernelSet>().kernels_))>::Parameters;
  constexpr explicit Member(const KernelSet& set) : set_(set) {}
  [[nodiscard]] detail::Generated generate(const Target& target) const {
    return detail::generate(*this, target, Parameters());
  }
  constexpr void record(detail::Module& into) const { set_.record(into, Index); }
  ///@}

  /// As for `Kernel`.
  ///@{
  [[nodiscard]] constexpr std::string_view name() const {
    return boost::hana::at_c<Index>(set_.kernels_).name();
  }
  [[nodiscard]] constexpr std::string_view parameter_name(std::size_t index) const {
    return boost::hana::at_c<Index>(set_.kernels_).parameter_name(index);
  }
  ///@}

 private:
  KernelSet set_;
};

/// Puts several kernels into one source.
template <AnyKernel First, AnyKernel... Rest>
constexpr KernelSet<First, Rest...> program(const First& first, const Rest&... rest) {
  return KernelSet<First, Rest...>(first, rest...);
}

}  // namespace kiln
