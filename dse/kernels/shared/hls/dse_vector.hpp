// Values that move side by side, and the small arithmetic that every kernel needs.
#pragma once

#include <ap_int.h>

#include <type_traits>

namespace dse {

constexpr int ceil_div(int top, int bottom) { return (top + bottom - 1) / bottom; }
constexpr int round_up(int value, int multiple) { return ceil_div(value, multiple) * multiple; }
constexpr int min(int one, int other) { return one < other ? one : other; }
constexpr int max(int one, int other) { return one > other ? one : other; }

template <int kBits, bool kSigned>
struct IntegerOf {
  using Type = ap_int<kBits>;
};
template <int kBits>
struct IntegerOf<kBits, false> {
  using Type = ap_uint<kBits>;
};
template <int kBits, bool kSigned>
using Integer = typename IntegerOf<kBits, kSigned>::Type;

template <typename T>
constexpr bool is_signed() { return std::is_same<T, ap_int<T::width>>::value; }

template <typename T, int kLanes>
struct Vector {
  T lanes[kLanes];

  T &operator[](int i) { return lanes[i]; }
  const T &operator[](int i) const { return lanes[i]; }

  static Vector filled(const T &value) {
#pragma HLS INLINE
    Vector made;
  fill:
    for (int i = 0; i < kLanes; ++i) {
#pragma HLS UNROLL
      made[i] = value;
    }
    return made;
  }
};

// Lane 0 is in the lowest bits.
template <typename T, int kBits>
Vector<T, kBits / T::width> split(const ap_uint<kBits> &word) {
#pragma HLS INLINE
  Vector<T, kBits / T::width> made;
split_lanes:
  for (int i = 0; i < kBits / T::width; ++i) {
#pragma HLS UNROLL
    made[i] = word.range((i + 1) * T::width - 1, i * T::width);
  }
  return made;
}

template <typename T, int kLanes>
ap_uint<kLanes * T::width> join(const Vector<T, kLanes> &vector) {
#pragma HLS INLINE
  ap_uint<kLanes * T::width> word = 0;
join_lanes:
  for (int i = 0; i < kLanes; ++i) {
#pragma HLS UNROLL
    word.range((i + 1) * T::width - 1, i * T::width) = vector[i];
  }
  return word;
}

}  // namespace dse
