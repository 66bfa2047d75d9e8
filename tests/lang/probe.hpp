#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <source_location>
#include <type_traits>
#include <vector>

#include <kiln/lang/lang.hpp>

namespace kiln::test {

/// Packs many checks into one kernel, since a driver's build costs far more than a launch. A body states each
/// result beside the value that the host expects, which must have the same type.
class Probe {
  using Where = std::source_location;

 public:
  struct Expectation {
    std::uint64_t bits = 0;
    double (*decode)(std::uint64_t) = nullptr;
    double tolerance = 0;
    Where where;
  };

  /// What a recording leaves for the host.
  struct Tables {
    std::vector<std::uint64_t> inputs;
    std::vector<Expectation> expectations;
  };

  Probe(Tables& tables, const Global<std::uint64_t>& out, const Global<const std::uint64_t>& in)
      : tables_(tables), out_(out), in_(in) {}

  /// `value` as a load, so that neither Kiln nor the driver can fold what is computed from it.
  template <class T>
  Val<T> input(T value) {
    tables_.inputs.push_back(std::bit_cast<Bits<T>>(value));
    const Val<std::uint64_t> bits = in_[tables_.inputs.size() - 1];
    if constexpr (std::integral<T>) {
      return cast<T>(bits);
    } else {
      return kiln::bit_cast<T>(cast<Bits<T>>(bits));
    }
  }

  template <class T, int N>
  Val<Vec<T, N>> input(const Vec<T, N>& value) {
    Val<Vec<T, N>> vector;
    for (int i = 0; i < N; ++i) vector[i] = input(value[i]);
    return vector;
  }

  /// Expects the same bits.
  template <class T>
  void equal(const Val<T>& actual, const T& expected, Where where = Where::current()) {
    near(actual, expected, 0, where);
  }

  /// Expects a relative error of at most `tolerance`.
  template <class T>
  void near(const Val<T>& actual, const T& expected, double tolerance = 1e-5,
            Where where = Where::current()) {
    const auto slot = tables_.expectations.size();
    if constexpr (requires { T::size(); }) {
      for (int i = 0; i < T::size(); ++i) near(actual[i], expected[i], tolerance, where);
    } else {
      if constexpr (std::same_as<T, bool>) {
        out_[slot] = actual;
      } else {
        out_[slot] = kiln::bit_cast<Bits<T>>(actual);
      }
      tables_.expectations.push_back({std::bit_cast<Bits<T>>(expected), decode<T>, tolerance, where});
    }
  }

  /// Real device memory, for checks that need a pointer to some.
  [[nodiscard]] Global<const std::uint64_t> memory() const { return in_; }

 private:
  template <class T>
  using Bits =
      std::conditional_t<sizeof(T) <= 2, std::conditional_t<sizeof(T) == 1, std::uint8_t, std::uint16_t>,
                         std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>;

  template <class T>
  static double decode(std::uint64_t bits) {
    return static_cast<double>(std::bit_cast<T>(static_cast<Bits<T>>(bits)));
  }

  Tables& tables_;
  Global<std::uint64_t> out_;
  Global<const std::uint64_t> in_;
};

struct ProbeOptions {
  Math math = Math::standard;
  bool uses_half = false;    ///< Validates the source for native `half` as well.
  bool uses_double = false;  ///< A device without `double` must refuse the kernel by name.
};

/// Validates `body`, runs it as one work-item on the default device, and checks all that it expects.
void on_device(void (*body)(Builder&, Probe&), const ProbeOptions& options = {});

}  // namespace kiln::test
