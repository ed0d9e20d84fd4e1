// What the array allows. Routing is not checked.
#pragma once

#include <fstream>
#include <map>
#include <set>

#include "netlist.h"

namespace stand_in {

inline void require(bool holds, const std::string& cause) {
  if (!holds) refuse(cause);
}

inline void check_on_array(const Place& at) {
  const bool inside =
      at.column >= 0 && at.column < DEVICE_COLUMNS && at.row >= 0 && at.row < DEVICE_ROWS;
  require(inside, at.name() + " is off the array; a tile is (column, row)");
}

// The way that cascades run on a row. A core reaches the memory on the other side.
inline int direction(int row) { return kFirstGeneration && row % 2 ? -1 : 1; }

class Memories {
 public:
  void add(const Place& core, const Place& at, std::size_t bytes) {
    check_on_array(at);
    const bool in_column = at.column == core.column && std::abs(at.row - core.row) <= 1;
    const bool beside = at == Place{core.column - direction(core.row), core.row};
    require(in_column || beside, "it cannot reach the memory of " + at.name());
    Tile& tile = tiles_[at.name()];
    require((tile.used += bytes) <= kBytes, "the memory of " + at.name() + " overflows");
    if (!at.offset) return;
    const std::size_t start = *at.offset, end = start + bytes;
    require(start % 16 == 0 && end <= kBytes, "a buffer has a bad address in " + at.name());
    for (const auto& [from, to] : tile.spans) {
      require(end <= from || to <= start, "buffers overlap in " + at.name());
    }
    tile.spans.emplace(start, end);
  }

  void add_channel(const Place& at, bool is_output) {
    require(++tiles_[at.name()].channels[is_output] <= 2, at.name() + " has no DMA channel left");
  }

 private:
  static constexpr std::size_t kBytes = kFirstGeneration ? 32768 : 65536;
  struct Tile {
    std::size_t used = 0;
    int channels[2] = {};
    std::map<std::size_t, std::size_t> spans;
  };
  std::map<std::string, Tile> tiles_;
};

inline void check_port(const Port& port, Memories& memories) {
  const Place core = port.owner->tile();
  require(port.is_output ? port.consumers.size() == 1 : port.producer != nullptr,
          "a port is not connected to one other");
  const Port& other = port.is_output ? *port.consumers[0] : *port.producer;
  if (port.kind == Port::kCascade) {
    require(other.kind == port.kind && *other.element.type == *port.element.type,
            "a cascade leads to a port of another type");
    if (!port.is_output) return;
    const Place next = other.owner->tile();
    const bool downwards = !kFirstGeneration && next == Place{core.column, core.row - 1};
    require(next == Place{core.column + direction(core.row), core.row} || downwards,
            "no cascade runs to " + next.name());
    return;
  }
  require(other.kind == Port::kPlio, "a buffer does not lead to a PLIO");
  require(port.dimensions.size() == 1 && port.bytes() > 0 && port.bytes() % 16 == 0,
          "a buffer's size is not a multiple of 16 bytes");
  const std::vector<Place>& places = port.location.resolved();
  require(!places.empty(), "a buffer has no location");
  require(places.size() == (places[0].offset ? port.copies : 1), "each copy needs one address");
  for (unsigned copy = 0; copy < port.copies; ++copy) {
    memories.add(core, places[copy % places.size()], port.bytes());
  }
  memories.add_channel(places[0], port.is_output);
}

inline void check_kernels() {
  constexpr std::size_t kStackAndLocks = 1024 + 32;
  std::set<std::string> taken;
  Memories memories;
  for (Actor& kernel : kernels) {
    require(!kernel.location.resolved().empty(), "a kernel has no location");
    check_on_array(kernel.tile());
    kernel.core.name = "the kernel on " + kernel.tile().name();
    running = &kernel.core;
    require(taken.insert(kernel.tile().name()).second, "another kernel has that tile");
    require(std::ifstream(kernel.source).good(), "its source is missing");
    require(kernel.ratio > 0 && kernel.ratio <= 1, "its runtime ratio is not set");
    require(kernel.object_bytes <= kernel.heap_bytes, "its state does not fit its heap");
    const Place stack = kernel.stack.resolved().empty() ? kernel.tile() : kernel.stack.resolved()[0];
    memories.add(kernel.tile(), stack, kStackAndLocks + kernel.heap_bytes);
    for (const Port& port : kernel.in) check_port(port, memories);
    for (const Port& port : kernel.out) check_port(port, memories);
  }
  running = nullptr;
}

inline void check_plios() {
  std::map<int, unsigned> channels[2];
  for (const Actor& plio : plios) {
    const bool is_input = plio.in.empty();
    const std::string name = "PLIO " + plio.core.name;
    require(is_input ? !plio.out[0].consumers.empty() : plio.in[0].producer != nullptr,
            name + " is not connected");
    require(!plio.location.resolved().empty(), name + " has no location");
    const int column = plio.tile().column;
    require(column >= DEVICE_PL_START && column < DEVICE_PL_START + DEVICE_PL_COLUMNS,
            name + " is in a column that does not reach programmable logic");
    require((channels[is_input][column] += plio.bits > 64 ? 2 : 1) <= (is_input ? 8u : 6u),
            name + " is in a column with no channel left");
  }
}

}  // namespace stand_in
