// `source_kernel`, which makes a kernel of OpenCL C as it is.
#pragma once

#include <concepts>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <kiln/emit/source_text.hpp>
#include <kiln/lang/functions/kernel.hpp>

namespace kiln {

/// How `source_kernel` reads and builds its source. Set fields by name, in this order.
struct SourceOptions {
  /// Where to look for an include that is not beside the file that names it. In UTF-8.
  std::vector<std::string> include_folders{};
  /// Whether the source needs Khronos' subgroups, and so OpenCL C 2.0 or 3.0.
  bool subgroups = false;
};

namespace detail {

/// A `std::filesystem::path`, whose header is slow to compile.
template <class T>
concept FilePath = requires(const T& path) { path.u8string(); };

/// An integer, a boolean, an enumerator, or a constant such as `param` passes.
template <class T>
concept IntegerLike = std::integral<T> || std::is_enum_v<T> || std::integral<decltype(+T::value)>;

}  // namespace detail

/// Hand-written OpenCL C, with the types of one kernel's parameters. Made by `source_kernel`; immutable, and
/// cheap to copy.
template <class... Params>
class SourceKernel {
  static_assert((detail::KernelParameter<Params> && ...),
                "kiln: a source kernel's parameter is a Val, Global, Constant, Local or Texture; write "
                "Val<float>, not float, and Global<float>, not float*");

 public:
  /// For Kiln's own layers.
  ///@{
  using Parameters = detail::TypeList<Params...>;
  SourceKernel(std::string_view name, detail::SourceText text, const SourceOptions& options)
      : text_(std::move(text)) {
    // A kernel that does nothing has the signature that these types stand for.
    const auto empty = kernel(name, [](Builder& /*k*/, Params... /*parameters*/) {});
    declaration_ = std::make_shared<const detail::SourceDeclaration>(detail::declare_source(
        name, empty.generate({.fp16 = true, .fp64 = true, .images = true}), text_, options.subgroups));
  }
  [[nodiscard]] detail::Generated generate(const Target& target) const {
    detail::Generated generated = text_.generate(declaration_->generated);
    generated.fast_math = target.math == Math::fast;
    return generated;
  }
  [[nodiscard]] std::string key() const { return declaration_->key + text_.key(); }
  ///@}

  /// The kernel's name in the source.
  [[nodiscard]] std::string_view name() const { return declaration_->generated.entry; }
  /// The name of a parameter, counted from 0: the source's, or "arg0" and so on where macros hide that.
  [[nodiscard]] std::string_view parameter_name(std::size_t index) const {
    return declaration_->names[index];
  }

  /// This kernel with a macro, which replaces an earlier one and the source's own. A text is taken as code,
  /// as in `define("REAL", "float")`. Throws a `UsageError` unless `name` is a name in C and `value` one
  /// line.
  [[nodiscard]] SourceKernel define(std::string_view name, std::string_view value = "1") const {
    SourceKernel result = *this;
    result.text_ = text_.define(name, value);
    return result;
  }
  /// The same with an integer, which gets no suffix. A boolean becomes 0 or 1.
  template <detail::IntegerLike T>
  [[nodiscard]] SourceKernel define(std::string_view name, T value) const {
    if constexpr (std::is_enum_v<T>) {
      return define(name, static_cast<std::underlying_type_t<T>>(value));
    } else if constexpr (std::integral<T>) {
      return define(name, std::to_string(value));
    } else {
      return define(name, T::value);
    }
  }
  /// The same with a literal that has the type and the exact value of a `float` or a `double`.
  template <std::floating_point T>
  [[nodiscard]] SourceKernel define(std::string_view name, T value) const {
    return define(name, detail::macro_value(value));
  }

 private:
  detail::SourceText text_;
  std::shared_ptr<const detail::SourceDeclaration> declaration_;
};

/// The kernel `name` of the OpenCL C in `text`, whose parameters have the types `Params`. Its includes are
/// read now, from the current folder or those of `options`. The build throws a `UsageError` if the source
/// has other parameters.
///
///     auto blur = source_kernel<Global<float>, Global<const float>, Val<int>>("blur", text);
template <class... Params>
[[nodiscard]] SourceKernel<Params...> source_kernel(std::string_view name, std::string_view text,
                                                    const SourceOptions& options = {}) {
  return {name, detail::SourceText::of_text(text, "<" + std::string(name) + ">", options.include_folders),
          options};
}

/// The same for a file, given as a `std::filesystem::path`. Throws an `Error` if it cannot be read.
template <class... Params>
[[nodiscard]] SourceKernel<Params...> source_kernel(std::string_view name, const detail::FilePath auto& file,
                                                    const SourceOptions& options = {}) {
  const auto path = file.u8string();
  return {name, detail::SourceText::of_file({path.begin(), path.end()}, options.include_folders), options};
}

}  // namespace kiln
