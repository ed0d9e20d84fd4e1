// What the testbench's parts share.
#pragma once

#include <cstdint>
#include <map>
#include <random>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

using Bytes = std::vector<uint8_t>;
using Settings = std::map<std::string, uint64_t>;

template <typename... Parts> [[noreturn]] void fail(const Parts &...parts) {
  std::ostringstream message;
  (message << ... << parts);
  throw std::runtime_error(message.str());
}

// When a port was in use. Short gaps are ignored.
struct Spells : std::vector<std::pair<uint64_t, uint64_t>> {
  void note(uint64_t now) {
    if (empty() || back().second + 16 < now) emplace_back(now, now);
    back().second = now + 1;
  }
};

struct Outcome {
  Bytes memory;
  uint64_t cycles = 0, bytes_moved = 0;
  Spells reading, writing;
};

// The part of a run that is stalled hardest, and the least that a case is stalled for.
constexpr uint64_t kRoughCycles = 8192;

inline uint32_t noise() {
  static std::minstd_rand random;
  return random() >> 4;
}

// Holds one channel up in spells, each with its own odds. Some stop it, so that queues fill.
class Stalls {
 public:
  bool go(uint64_t now) {
    if (now % (16 * kRoughCycles) >= kRoughCycles) return noise() % 16 != 0;
    if (left_-- == 0) {
      left_ = noise() % (4 << noise() % 7);
      quarters_ = noise() % 6;
    }
    return noise() % 4 < quarters_;
  }

 private:
  uint32_t left_ = 0, quarters_ = 0;
};

// Fails if the design withdraws or changes what it has offered on a channel.
class Offer {
 public:
  template <typename... Ports>
  void check(const char *channel, bool valid, bool ready, const Ports &...payload) {
    if (!waiting_ && (!valid || ready)) return;
    Bytes now;
    (now.insert(now.end(), payload.bytes(), payload.bytes() + payload.size), ...);
    if (waiting_ && (!valid || now != held_)) fail(channel, " changed before it was taken");
    held_ = std::move(now);
    waiting_ = !ready;
  }

 private:
  Bytes held_;
  bool waiting_ = false;
};
