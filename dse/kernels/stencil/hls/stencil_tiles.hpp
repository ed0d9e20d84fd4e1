// What a pass covers: its tiles, their halos, and which of their rows come from the grid.
#pragma once

#include "config.hpp"
#include "dse_vector.hpp"
#include "rule.hpp"

namespace stencil {

using dse::ceil_div;
using dse::max;
using dse::min;
using dse::Vector;

template <typename Axis>
constexpr bool wraps() { return Axis::kMode == Mode::kPeriodic; }

// Brings a position in the halo of a periodic axis back onto the grid.
template <typename Axis>
int wrapped(int at, int extent) {
#pragma HLS INLINE
  constexpr int kTurns = wraps<Axis>() * ceil_div(max(Axis::kLead, Axis::kTrail), Axis::kExtent);
wrap:
  for (int turn = 0; turn < kTurns; ++turn) {
#pragma HLS UNROLL
    at = at < 0 ? at + extent : at >= extent ? at - extent : at;
  }
  return at;
}

template <typename Axis>
constexpr int lost(int steps) { return Axis::kMode == Mode::kOpen ? steps * Axis::kAfter : 0; }

// A line buffer's word is written back before the next line reads it.
constexpr int kLeastBeats = 3;
constexpr int kLineCells =
    (wraps<X>() ? X::kLead + kTileCols : min(X::kLead + kTileCols, X::kExtent)) + X::kTrail;
constexpr int kLineBeats = max(ceil_div(kLineCells, kPar), kLeastBeats);
constexpr int kPlaneBeats = kLineBeats * (Y::kLead + kTileRows + Y::kTrail);
constexpr int kGroupRows = kRowPar * kTileRows;

struct Pass {
  Place source;  // extents
  bool first;    // it skips kSkipped cores

  Place result() const {
    const int steps = first ? kChain - kSkipped : kChain;
    return {source.z - lost<Z>(steps), source.y - lost<Y>(steps), source.x - lost<X>(steps)};
  }
};

// The first engine's tile. The others sweep theirs in step with it, each kTileRows further down.
struct Tile {
  Place source, result;
  int top = 0, left = 0;

  explicit Tile(const Pass &pass) : source(pass.source), result(pass.result()) {}

  bool exists() const { return top < result.y; }
  void next() {
    left += kTileCols;
    if (left >= result.x) {
      left = 0;
      top += kGroupRows;
    }
  }

  int bottom() const { return min(top + kTileRows, result.y); }
  int right() const { return min(left + kTileCols, result.x); }

  // With the halo.
  Place start() const {
    return {-Z::kLead, top - Y::kLead, wraps<X>() ? left - X::kLead : max(left - X::kLead, 0)};
  }
  Place stop() const { return {result.z + Z::kTrail, bottom() + Y::kTrail, right() + X::kTrail}; }

  // Beyond the grid, the raster takes no input and only pushes results out.
  int loaded_cells() const { return (wraps<X>() ? stop().x : min(stop().x, source.x)) - start().x; }
  bool loads(int z, int y) const {
    return (wraps<Z>() || z < source.z) &&
           (wraps<Y>() ? y < result.y + Y::kTrail : y >= 0 && y < source.y);
  }
  bool any_loads(int z, int y) const {
    bool any = false;
  engines:
    for (int engine = 0; engine < kRowPar; ++engine) {
#pragma HLS UNROLL
      any |= loads(z, y + engine * kTileRows);
    }
    return any;
  }
};

}  // namespace stencil
