// The dense mmul shapes of each generation, kept apart from the model's table so as to check it.
#pragma once

#include <initializer_list>
#include <type_traits>

#include "../runtime.h"

namespace stand_in {

// A shape is written as the digits M, KK, N: 4'16'8 is 4x16x8.
template <typename T, typename Tag>
constexpr bool is_legal(unsigned m, unsigned k, unsigned n) {
  const auto among = [=](auto operand, auto tag, std::initializer_list<unsigned> shapes) {
    if (!std::is_same_v<decltype(operand), T> || !std::is_same_v<decltype(tag), Tag>) return false;
    for (const unsigned shape : shapes) {
      if (shape / 1000 == m && shape / 10 % 100 == k && shape % 10 == n) return true;
    }
    return false;
  };
#if __AIE_ARCH__ == 10
  return among(int8{}, acc48{}, {4'08'4, 2'08'8, 1'16'8, 4'16'4, 8'08'4, 4'08'8, 2'16'8, 4'16'8}) ||
         among(int16{}, acc48{}, {4'04'4, 2'04'8, 4'04'8, 4'02'8, 8'08'1}) ||
         among(int32{}, acc80{}, {2'02'2, 4'02'4, 2'04'2, 2'08'2, 4'02'2, 4'04'2, 2'04'4, 4'04'1}) ||
         among(0.0f, accfloat{}, {4'02'4, 2'02'2, 2'04'2, 2'08'2, 4'02'2, 4'04'2, 2'04'4, 4'04'1});
#elif __AIE_ARCH__ == 20
  return among(int8{}, acc32{}, {2'08'8, 4'08'8, 4'08'4, 4'16'4, 8'08'4, 8'08'8}) ||
         among(int8{}, acc32{}, {1'16'8, 2'16'8, 4'16'8}) ||
         among(int16{}, acc64{}, {4'04'4, 2'04'8, 4'04'8}) ||
         among(int16{}, acc32{}, {4'02'8, 8'02'8, 8'01'8}) ||
         among(int32{}, acc64{}, {4'02'4, 4'04'4, 8'02'4, 4'01'8, 8'01'8}) ||
         among(bfloat16{}, accfloat{}, {4'08'4, 8'08'4, 4'16'8, 8'08'8}) ||
         among(0.0f, accfloat{}, {4'08'4, 4'01'4, 4'01'8});
#else
  return among(int8{}, acc32{}, {8'08'8, 4'08'8}) || among(int16{}, acc64{}, {4'04'8, 2'04'8}) ||
         among(bfloat16{}, accfloat{}, {4'08'8}) || among(0.0f, accfloat{}, {4'08'4});
#endif
}

}  // namespace stand_in
