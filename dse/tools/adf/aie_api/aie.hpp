// The part of the AIE API that dse's kernels use, with the limits of the real one.
#pragma once

#include <algorithm>
#include <array>
#include <limits>
#include <type_traits>

#include "../runtime.h"
#include "shapes.hpp"

namespace aie {

inline void set_saturation(saturation_mode mode) { stand_in::running->saturation = mode; }
inline void set_rounding(rounding_mode mode) { stand_in::running->rounding = mode; }

template <typename T, unsigned N>
struct vector {
  static_assert(sizeof(T) * N >= 16 && (N & (N - 1)) == 0, "no vector has this size");
  static_assert(sizeof(T) * N <= 128 || !stand_in::kFirstGeneration, "no vector is this long");
  std::array<T, N> lanes;
};

template <typename Tag, unsigned N>
struct accum {
  std::array<typename Tag::lane, N> lanes;
};

template <unsigned N, typename T>
vector<T, N> load_v(const T* from) {
  vector<T, N> loaded;
  stand_in::check_access(from, sizeof loaded, false);
  std::memcpy(&loaded, from, sizeof loaded);
  return loaded;
}

template <typename T, unsigned N>
void store_v(T* to, const vector<T, N>& value) {
  stand_in::check_access(to, sizeof value, true);
  std::memcpy(to, &value, sizeof value);
}

template <unsigned Rows, unsigned Depth, unsigned Columns, typename A, typename B, typename Tag>
class mmul {
  static_assert(std::is_same_v<A, B> && stand_in::is_legal<A, Tag>(Rows, Depth, Columns),
                "this generation has no mmul of this shape, type and accumulator");
  // Wide enough that nothing overflows before it is wrapped.
  using Lane = std::conditional_t<std::is_same_v<Tag, accfloat>, float,
                                  std::conditional_t<(Tag::bits < 64), std::int64_t, __int128>>;

 public:
  static constexpr unsigned M = Rows, K = Depth, N = Columns;
  static constexpr unsigned size_A = M * K, size_B = K * N, size_C = M * N;

  mmul() = default;
  mmul(const accum<Tag, size_C>& sums) : sums_(sums), defined_(true) {}

  void mul(const vector<A, size_A>& a, const vector<B, size_B>& b) {
    *this = mmul(accum<Tag, size_C>{});
    mac(a, b);
  }

  void mac(const vector<A, size_A>& a, const vector<B, size_B>& b) {
    if (!defined_) stand_in::refuse("mac is called before mul");
    for (unsigned i = 0; i < M; ++i) {
      for (unsigned j = 0; j < N; ++j) {
        Lane sum = sums_.lanes[i * N + j];
        for (unsigned k = 0; k < K; ++k) sum += Lane(a.lanes[i * K + k]) * Lane(b.lanes[k * N + j]);
        sums_.lanes[i * N + j] = wrapped(sum);
      }
    }
  }

  accum<Tag, size_C> to_accum() const { return sums_; }

  template <typename T>
  vector<T, size_C> to_vector(int shift = 0) const {
    vector<T, size_C> result;
    for (unsigned i = 0; i < size_C; ++i) result.lanes[i] = narrowed<T>(sums_.lanes[i], shift);
    return result;
  }

 private:
  static Lane wrapped(Lane sum) {
    if constexpr (std::is_same_v<Lane, float>) {
      return sum;
    } else {
      const Lane half = Lane{1} << (Tag::bits - 1);
      return ((sum + half) & (2 * half - 1)) - half;
    }
  }

  template <typename T>
  static T narrowed(Lane sum, int shift) {
    const stand_in::Core& core = *stand_in::running;
    if constexpr (std::is_same_v<T, float>) {
      return sum;
    } else if constexpr (std::is_same_v<T, bfloat16>) {
      return bfloat16(sum, core.rounding != rounding_mode::floor);
    } else {
      Lane value = sum >> shift;
      const Lane twice_the_rest = 2 * (sum - value * (Lane{1} << shift)), unit = Lane{1} << shift;
      const bool tie_goes_up = core.rounding == rounding_mode::positive_inf || (value & 1);
      if (core.rounding != rounding_mode::floor) {
        value += twice_the_rest > unit || (twice_the_rest == unit && tie_goes_up);
      }
      if (core.saturation == saturation_mode::none) return static_cast<T>(value);
      return std::clamp<Lane>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
    }
  }

  accum<Tag, size_C> sums_;
  bool defined_ = false;
};

}  // namespace aie
