// `Texture`, an image in a kernel, and its `Sampler`.
#pragma once

#include <kiln/lang/functions/calling_convention.hpp>
#include <kiln/lang/functions/parameter.hpp>
#include <kiln/lang/logic.hpp>

namespace kiln {

/// What a read past the edge of an image gives.
enum class Edge : std::uint8_t {
  undefined,  ///< The kernel promises to stay inside.
  clamp,      ///< The nearest pixel.
  border,     ///< Zeros, but an alpha of 1 where the format stores none.
  repeat,     ///< Needs normalized coordinates.
  mirror,     ///< Needs normalized coordinates.
};

/// How an image is read. It is baked into the kernel.
struct Sampler {
  bool normalized = false;  ///< Coordinates run from 0 to 1, and not in pixels.
  bool linear = false;      ///< Interpolates between pixels.
  Edge edge = Edge::clamp;  ///< What a read outside the image gives.
};

namespace detail {

template <class T>
concept ImageChannel = std::same_as<T, float> || std::same_as<T, int> || std::same_as<T, unsigned>;

template <ImageChannel T>
constexpr const char* by_channel(const char* for_float, const char* for_int, const char* for_unsigned) {
  return std::same_as<T, float> ? for_float : std::same_as<T, int> ? for_int : for_unsigned;
}

}  // namespace detail

/// An image in a kernel: pixels of four `T`, whatever its format. It is read if `T` is const, else written.
template <class T, int Dimensions>
  requires(detail::ImageChannel<std::remove_const_t<T>> && Dimensions >= 1 && Dimensions <= 3)
class Texture {
 public:
  using value_type = std::remove_const_t<T>;  ///< The type of a channel.
  using Pixel = Val<Vec<value_type, 4>>;      ///< Red, green, blue and alpha.

  /// For Kiln's own layers.
  constexpr Texture(detail::Raw /*tag*/, detail::Recorder& recorder, detail::Id id) : value_(recorder, id) {}
  constexpr Texture(const Texture&) = default;
  Texture& operator=(const Texture&) = delete;  // OpenCL has no image variables.

  /// The size in pixels along a dimension.
  template <int Dimension>
    requires(Dimension >= 0 && Dimension < Dimensions)
  [[nodiscard]] constexpr Val<int> size() const {
    constexpr const char* names[] = {"get_image_width", "get_image_height", "get_image_depth"};
    return detail::builtin<int>(names[Dimension], *this);
  }

  /// The pixel at `position`: an `int` or a `float`, or a vector of them with a lane for each dimension.
  template <detail::Operand Position>
    requires(std::is_const_v<T> && detail::lanes_of<detail::Plain<Position>> == Dimensions)
  [[nodiscard]] constexpr Pixel read(const Position& position, const Sampler& sampler = {}) const {
    constexpr bool is_real = detail::Floating<detail::Plain<Position>>;
    if (sampler.edge >= Edge::repeat && !sampler.normalized)
      detail::refuse("a sampler that repeats or mirrors must be normalized");
    if (!is_real && (sampler.normalized || sampler.linear))
      detail::refuse("a normalized or linear sampler takes floating coordinates");
    if (sampler.linear && !std::same_as<value_type, float>)
      detail::refuse("only an image of float can be interpolated");
    const unsigned bits = (sampler.normalized ? 1U : 0U) + (sampler.linear ? 2U : 0U) +
                          4U * static_cast<unsigned>(sampler.edge);
    detail::Recorder& recorder = detail::Value::need_recorder({&value_});
    const Val<unsigned> how(detail::Raw{}, recorder,
                            recorder.add({detail::Op::sampler, detail::type_of<unsigned>, bits}));
    const char* const name = detail::by_channel<value_type>("read_imagef", "read_imagei", "read_imageui");
    return detail::builtin<Vec<value_type, 4>>(
        name, *this, how, coordinates<std::conditional_t<is_real, float, int>>(position));
  }

  /// Sets the pixel at `position`. One outside the image is dropped, and reported in checked mode.
  constexpr void write(const Val<detail::WithLanes<int, Dimensions>>& position, const Pixel& pixel,
                       detail::Where where = detail::Where::current()) const
    requires(!std::is_const_v<T>)
  {
    detail::Recorder& recorder = detail::Value::need_recorder({&value_});
    recorder.locate(where);
    const auto at = coordinates<int>(position);
    const Pixel value = pixel;
    const auto store = [&] {
      const char* const name =
          detail::by_channel<value_type>("write_imagef", "write_imagei", "write_imageui");
      detail::Value::record(recorder, {.op = detail::Op::call, .text = name},
                            {&value_, detail::Access::of(at), detail::Access::of(value)});
    };
    detail::record_block(recorder, {detail::Op::if_}, {check_inside<Dimensions - 1>(recorder, at)}, store);
  }

 private:
  friend detail::Access;

  // Checks the coordinates up to `Dimension`.
  template <int Dimension>
  constexpr detail::Id check_inside(detail::Recorder& recorder, const auto& at) const {
    constexpr const char* subjects[] = {"an image's columns", "an image's rows", "an image's layers"};
    const detail::CheckBuilder checks(recorder);
    const auto wide = [&](const Val<int>& x) { return checks.widen(detail::Access::of(x)->read(recorder)); };
    const auto check = [&](const Val<int>& index) {
      if (!recorder.is_checked())
        return detail::Access::of(detail::as<unsigned>(index) < detail::as<unsigned>(size<Dimension>()))
            ->read(recorder);
      return checks.check_index(wide(index), checks.number(0), wide(size<Dimension>()),
                                checks.subject(subjects[Dimension]));
    };
    if constexpr (Dimensions == 1) {
      return check(at);
    } else if constexpr (Dimension == 0) {
      return check(at[0]);
    } else {
      const detail::Id earlier = check_inside<Dimension - 1>(recorder, at);
      return checks.compute(detail::Op::logical_and, earlier, check(at[Dimension]));
    }
  }

  template <class Lane>
  static constexpr auto coordinates(const auto& position) {
    const Val<detail::WithLanes<Lane, Dimensions>> converted(detail::Cast{}, position);
    if constexpr (Dimensions == 3) {
      return Val<Vec<Lane, 4>>(converted, 0);
    } else {
      return converted;
    }
  }

  detail::Value value_;
};

namespace detail {

template <class T, int Dimensions>
struct Parameter<Texture<T, Dimensions>> {
  static constexpr DeclaredParameter describe() {
    return {DeclaredParameter::Kind::image,
            {.scalar = type_of<std::remove_const_t<T>>.scalar,
             .lanes = Dimensions,
             .read_only = std::is_const_v<T>}};
  }
  static constexpr Id declare(Recorder& recorder, std::string_view name) {
    const Type type{.scalar = Scalar::image, .lanes = Dimensions, .read_only = std::is_const_v<T>};
    return recorder.add_parameter(type, recorder.keep_name(name));
  }
  static constexpr Texture<T, Dimensions> bind(Recorder& recorder, Id id) { return {Raw{}, recorder, id}; }
};

template <class T, int Dimensions>
struct CallingConvention<Texture<T, Dimensions>> : PassedAsOneValue<Texture<T, Dimensions>> {};

}  // namespace detail
}  // namespace kiln
