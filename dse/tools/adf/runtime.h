// The stand-in's basics: types, refusals, and what the running core may touch.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#define chess_prepare_for_pipelining

using int8 = std::int8_t;
using int16 = std::int16_t;
using int32 = std::int32_t;

class bfloat16 {
 public:
  bfloat16() = default;
  explicit bfloat16(float value, bool to_nearest = true) {
    std::uint32_t bits;
    std::memcpy(&bits, &value, 4);
    const std::uint32_t bias = to_nearest ? 0x7fff + (bits >> 16 & 1) : value < 0 ? 0xffff : 0;
    bits_ = (bits + bias) >> 16;
  }
  operator float() const {
    const std::uint32_t bits = std::uint32_t{bits_} << 16;
    float value;
    std::memcpy(&value, &bits, 4);
    return value;
  }

 private:
  std::uint16_t bits_;
};

// A lane takes as much memory as on a device.
struct acc32 { using lane = std::int32_t; static constexpr int bits = 32; };
struct acc48 { using lane = std::int64_t; static constexpr int bits = 48; };
struct acc64 { using lane = std::int64_t; static constexpr int bits = 64; };
struct acc80 { using lane = __int128; static constexpr int bits = 80; };
struct accfloat { using lane = float; static constexpr int bits = 32; };

namespace aie {
enum class saturation_mode { none, saturate };
enum class rounding_mode { floor, positive_inf, conv_even };
}  // namespace aie

namespace stand_in {

constexpr bool kFirstGeneration = __AIE_ARCH__ == 10;

// One copy of a kernel's buffer.
struct Memory {
  char* start = nullptr;
  std::size_t bytes = 0, stored = 0;
  bool locked = false, is_output = false;
};

struct Core {
  std::string name;
  std::vector<Memory*> buffers;
  aie::saturation_mode saturation = aie::saturation_mode::none;
  aie::rounding_mode rounding = aie::rounding_mode::floor;
};

inline Core* running = nullptr;

[[noreturn]] inline void refuse(const std::string& cause) {
  std::printf("REFUSED: %s%s\n", running ? (running->name + ": ").c_str() : "", cause.c_str());
  std::fflush(stdout);
  std::_Exit(3);  // a kernel may have damaged what destructors would read
}

// A real core silently rounds a misaligned address down.
inline void check_access(const void* pointer, std::size_t bytes, bool is_store) {
  const std::size_t widest = kFirstGeneration ? 16 : __AIE_ARCH__ == 20 ? 32 : 64;
  const std::size_t alignment = bytes < widest ? bytes : widest;
  const char* at = static_cast<const char*>(pointer);
  if (reinterpret_cast<std::uintptr_t>(at) & (alignment - 1)) refuse("a vector is misaligned");
  for (Memory* buffer : running->buffers) {
    if (at < buffer->start || at + bytes > buffer->start + buffer->bytes) continue;
    if (!buffer->locked) refuse("a buffer is used without its lock");
    if (buffer->is_output != is_store) refuse("a buffer is used in the wrong direction");
    buffer->stored += is_store * bytes;
    return;
  }
  refuse("a vector lies outside the kernel's buffers; is a buffer's size wrong?");
}

}  // namespace stand_in
