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

// Holds a channel up at random, when it is on.
struct Stalls {
  bool on = false;
  std::minstd_rand random;

  bool go() { return !on || random() % 4 != 0; }
};
