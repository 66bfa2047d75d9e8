// Loads and multiplies matrix fragments with NVIDIA's `ldmatrix` and `mma.sync` instructions.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

#include <kiln/emit/text.hpp>
#include <kiln/group/local_matrix.hpp>
#include <kiln/lang/builtins/ptx.hpp>
#include <kiln/lang/cast.hpp>

// Both factors are taken with the summed index as their column.
namespace kiln::detail::matrix {

template <class T>
using Register = std::conditional_t<(sizeof(T) > 4), T, std::uint32_t>;

/// A lane's part of 16 rows of a factor: one register for each quarter of them.
template <class T>
using Fragment = std::array<Val<Register<T>>, 4>;

template <class T>
constexpr Fragment<T> zero_fragment(Builder& k) {
  return {k.var(Register<T>{}), k.var(Register<T>{}), k.var(Register<T>{}), k.var(Register<T>{})};
}

/// The columns of a fragment.
template <class T>
inline constexpr int fragment_depth = ShortFloat<T> ? 16 : 8;

/// The left factor's quarters go down first, and the right factor's across. Then the operands of one `mma`
/// are loaded into adjacent registers. Any other order costs two moves for each `mma`.
enum class Side : std::uint8_t { left, right };

/// The first row and column of a quarter.
template <class T, class Index>
constexpr std::array<Index, 2> quarter_origin(Side side, const Index& quarter) {
  const Index first = quarter & 1, second = quarter >> 1;
  return {(side == Side::left ? first : second) * 8,
          (side == Side::left ? second : first) * (fragment_depth<T> / 2)};
}

/// `ldmatrix` hands each lane 32 bits, and can transpose only elements of 16 bits.
template <class T>
constexpr bool suits_ldmatrix(const LocalMatrix<T>& m) {
  return sizeof(T) == 2 || (sizeof(T) == 4 && m.column_stride == 1);
}

/// The row and column of a fragment at which this lane reads.
template <class T>
constexpr std::array<Val<int>, 2> lane_origin(const LocalMatrix<T>& m, Side side, const Val<int>& lane) {
  if (!suits_ldmatrix(m)) return {lane >> 2, lane & 3};
  const auto [row, column] = quarter_origin<T>(side, lane >> 3);
  if (m.column_stride == 1) return {row + (lane & 7), column};
  return {row, column + (lane & 7)};
}

/// The fragment of `m` that starts at `top` and `left`.
template <class T>
constexpr Fragment<T> load_fragment(Builder& k, const LocalMatrix<T>& m, Side side, const Val<int>& lane,
                                    const Val<int>& top, const Val<int>& left) {
  const auto [row, column] = lane_origin(m, side, lane);
  Fragment<T> f = zero_fragment<T>(k);
  if constexpr (sizeof(T) <= 4) {
    if (suits_ldmatrix(m)) {
      ptx(k,
          m.column_stride == 1 ? "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                               : "ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];",
          ptx_out(f[0]), ptx_out(f[1]), ptx_out(f[2]), ptx_out(f[3]), m.at(row, column, top, left));
    }
  }
  if (!suits_ldmatrix(m)) {
    for (int quarter = 0; auto& word : f) {
      const auto [down, across] = quarter_origin<T>(side, quarter++);
      word = *m.at(row, column, top + down, left + across).template reinterpret<Register<T>>();
    }
  }
  if constexpr (std::same_as<T, float>) {
    for (auto& word : f) word = ptx<std::uint32_t>(k, "cvt.rna.tf32.f32 %0, %1;", bit_cast<float>(word));
  }
  if constexpr (Complex<T>) {
    for (auto& z : f) {
      if (m.conjugate) z.imag(-z.imag());
    }
  }
  return f;
}

/// Adds `a` times the upper (0) or lower (1) rows of `b` to the 16 x 8 sums, of which a lane has four.
template <Floating T, class Sum>
constexpr void mma(Builder& k, Val<Sum>* sums, const Fragment<T>& a, const Fragment<T>& b, std::size_t part) {
  Text text;
  text << "mma.sync.aligned.";
  if (std::same_as<T, half>) text << "m16n8k16.row.col.f32.f16.f16.f32";
  if (std::same_as<T, bfloat16>) text << "m16n8k16.row.col.f32.bf16.bf16.f32";
  if (std::same_as<T, float>) text << "m16n8k8.row.col.f32.tf32.tf32.f32";
  if (std::same_as<T, double>) text << "m16n8k8.row.col.f64.f64.f64.f64";
  text << " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};";
  ptx(k, text.view(), ptx_inout(sums[0]), ptx_inout(sums[1]), ptx_inout(sums[2]), ptx_inout(sums[3]), a[0],
      a[1], a[2], a[3], b[2 * part], b[2 * part + 1]);
}

/// The same for complex numbers, as four real products.
template <Complex T>
constexpr void mma(Builder& k, Val<T>* sums, const Fragment<T>& a, const Fragment<T>& b, std::size_t part) {
  using Real = T::value_type;
  const auto each = [&](const Val<T>* z, const auto& of) -> Fragment<Real> {
    return {k.var(of(z[0])), k.var(of(z[1])), k.var(of(z[2])), k.var(of(z[3]))};
  };
  const auto real = [](const Val<T>& z) -> Val<Real> { return z.real(); };
  const auto imag = [](const Val<T>& z) -> Val<Real> { return z.imag(); };
  const auto negated_imag = [](const Val<T>& z) -> Val<Real> { return -z.imag(); };
  Fragment<Real> re = each(sums, real), im = each(sums, imag);
  mma<Real>(k, re.data(), each(a.data(), real), each(b.data(), real), part);
  mma<Real>(k, im.data(), each(a.data(), real), each(b.data(), imag), part);
  mma<Real>(k, re.data(), each(a.data(), imag), each(b.data(), negated_imag), part);
  mma<Real>(k, im.data(), each(a.data(), imag), each(b.data(), real), part);
  for (std::size_t i = 0; i < 4; ++i) sums[i] = Val<T>(re[i], im[i]);
}

}  // namespace kiln::detail::matrix
