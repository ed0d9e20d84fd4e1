// One step of the rule: plane buffers, line buffers, a window of registers, and kPar lanes.
#pragma once

#include <hls_stream.h>

#include "stencil_tiles.hpp"

// Expands macros in a pragma.
#define STENCIL_QUOTED(text) _Pragma(#text)
#define STENCIL_PRAGMA(text) STENCIL_QUOTED(text)

namespace stencil {

using Cells = Vector<Cell, kPar>;
using Coord = ap_int<kCoordBits>;

// What travels with a beat of the raster.
struct Notes {
  Coord z, y, x;  // of the first engine's first lane, as it enters the first core
  bool starts_plane, starts_line, ends_pass;
  ap_uint<9> first_kept, kept;  // the lanes that hold results after the last core
  bool ends_row;
};

template <typename T>
struct Beat {
  Vector<T, kPar> cells[kRowPar];
  Notes notes;
};

inline void set(Cell &item, const Cell &value) { item = value; }
inline void set(Cells &item, const Cell &value) { item = Cells::filled(value); }

// Which of `count` items stands in for item `i`, when that lies at `at`, beyond the grid.
template <typename Axis>
constexpr int stand_in(int i, int at, int count) {
  const int period = 2 * Axis::kExtent, folded = (at % period + period) % period;
  const int mirror = min(folded, period - 1 - folded), edge = at < 0 ? 0 : Axis::kExtent - 1;
  const int item = i - at + (Axis::kMode == Mode::kReflect ? mirror : edge);
  return item >= 0 && item < count ? item : i;  // else no result reads it
}

// Replaces the items that lie beyond the grid. The first lane's newest item is at `at`.
template <typename Axis, typename Item, int kCount>
Vector<Item, kCount> with_edges(const Vector<Item, kCount> &items, int at, int extent) {
#pragma HLS INLINE
  Vector<Item, kCount> made = items;
  if (Axis::kMode == Mode::kOpen || wraps<Axis>()) return made;
each_item:
  for (int i = 0; i < kCount; ++i) {
    const int own = at - (Axis::kSpan - 1) + i;
  each_overhang:
    for (int over = -Axis::kBefore; over < Axis::kAfter; ++over) {
      // An end of the grid matters to an item only if some lane's own cell is on the grid.
      const bool matters = over < 0 ? i - over < kCount - Axis::kAfter : i - over > Axis::kBefore;
      if (!matters || own != (over < 0 ? over : extent + over)) continue;
      if (Axis::kMode == Mode::kConstant) set(made[i], Axis::fill());
      else made[i] = items[stand_in<Axis>(i, over < 0 ? over : Axis::kExtent + over, kCount)];
    }
  }
  return made;
}

// Gives `newest` with the cells at the same address in the lines before, oldest first.
template <typename Axis, int kLines, int kDepth>
Vector<Cells, Axis::kSpan> through(Cells (&lines)[kLines][kDepth], int address,
                                   const Cells &newest) {
#pragma HLS INLINE
  Vector<Cells, Axis::kSpan> items;
read_lines:
  for (int i = 0; i < Axis::kSpan; ++i) items[i] = i + 1 < Axis::kSpan ? lines[i][address] : newest;
write_lines:
  for (int i = 0; i + 1 < Axis::kSpan; ++i) lines[i][address] = items[i + 1];
  return items;
}

using Columns = Vector<Cell, kPar + X::kSpan - 1>;

inline const Columns &shift_in(Columns &columns, const Cells &cells) {
#pragma HLS INLINE
shift_columns:
  for (int i = 0; i < kPar + X::kSpan - 1; ++i)
    columns[i] = i < X::kSpan - 1 ? columns[i + kPar] : cells[i - (X::kSpan - 1)];
  return columns;
}

// The results for the cells that lie kAfter before `at` along each axis.
inline Vector<Result, kPar> lanes(const Columns (&seen)[Z::kSpan][Y::kSpan], const Place &at,
                                  const Place &extents, bool skip) {
#pragma HLS INLINE
  Vector<Result, kPar> results;
each_lane:
  for (int lane = 0; lane < kPar; ++lane) {
    Cell window[Z::kSpan][Y::kSpan][X::kSpan];
#pragma HLS ARRAY_PARTITION variable=window complete dim=0
  window_z:
    for (int z = 0; z < Z::kSpan; ++z)
    window_y:
      for (int y = 0; y < Y::kSpan; ++y)
      window_x:
        for (int x = 0; x < X::kSpan; ++x) window[z][y][x] = seen[z][y][lane + x];
    const Place index = {wrapped<Z>(at.z - Z::kAfter, extents.z),
                         wrapped<Y>(at.y - Y::kAfter, extents.y),
                         wrapped<X>(at.x + lane - X::kAfter, extents.x)};
    results[lane] = skip ? Result(window[Z::kBefore][Y::kBefore][X::kBefore]) : rule(window, index);
  }
  return results;
}

// Core kStep of every engine. Each beat in gives one beat out.
template <int kStep>
void core(hls::stream<Beat<Cell>> &in, const Pass pass, hls::stream<Beat<Result>> &out) {
#pragma HLS ALLOCATION operation instances=mul limit=kMultipliers
  // Along an axis with a window of one cell, nothing is stored.
  static Cells planes[kRowPar][max(Z::kSpan - 1, 1)][Z::kSpan > 1 ? kPlaneBeats : 1];
#pragma HLS ARRAY_PARTITION variable=planes complete dim=1
#pragma HLS ARRAY_PARTITION variable=planes complete dim=2
#pragma HLS AGGREGATE variable=planes compact=bit
  STENCIL_PRAGMA(HLS BIND_STORAGE variable=planes type=ram_s2p impl=STENCIL_LINE_MEMORY)
  static Cells lines[kRowPar][Z::kSpan][max(Y::kSpan - 1, 1)][Y::kSpan > 1 ? kLineBeats : 1];
#pragma HLS ARRAY_PARTITION variable=lines complete dim=1
#pragma HLS ARRAY_PARTITION variable=lines complete dim=2
#pragma HLS ARRAY_PARTITION variable=lines complete dim=3
#pragma HLS AGGREGATE variable=lines compact=bit
  STENCIL_PRAGMA(HLS BIND_STORAGE variable=lines type=ram_s2p impl=STENCIL_LINE_MEMORY)
  static Columns columns[kRowPar][Z::kSpan][Y::kSpan];
#pragma HLS ARRAY_PARTITION variable=columns complete dim=0

  int in_plane = 0, in_line = 0;
  bool more = true;
each_beat:
  while (more) {
#pragma HLS PIPELINE II=kFold
#pragma HLS DEPENDENCE variable=planes type=inter direction=RAW distance=kLeastBeats dependent=true
#pragma HLS DEPENDENCE variable=lines type=inter direction=RAW distance=kLeastBeats dependent=true
    const Beat<Cell> beat = in.read();
    const Notes &notes = beat.notes;
    in_plane = notes.starts_plane ? 0 : in_plane + 1;
    in_line = notes.starts_line ? 0 : in_line + 1;
    Beat<Result> made;
  each_engine:
    for (int engine = 0; engine < kRowPar; ++engine) {
      const Place at = {notes.z.to_int() - kStep * Z::kAfter,
                        notes.y.to_int() - kStep * Y::kAfter + engine * kTileRows,
                        notes.x.to_int() - kStep * X::kAfter};
      Columns seen[Z::kSpan][Y::kSpan];
#pragma HLS ARRAY_PARTITION variable=seen complete dim=0
      const auto stack = with_edges<Z>(through<Z>(planes[engine], in_plane, beat.cells[engine]),
                                       at.z, pass.source.z);
    each_plane:
      for (int z = 0; z < Z::kSpan; ++z) {
        const auto rows =
            with_edges<Y>(through<Y>(lines[engine][z], in_line, stack[z]), at.y, pass.source.y);
      each_row:
        for (int y = 0; y < Y::kSpan; ++y)
          seen[z][y] =
              with_edges<X>(shift_in(columns[engine][z][y], rows[y]), at.x, pass.source.x);
      }
      made.cells[engine] = lanes(seen, at, pass.source, kStep < kSkipped && pass.first);
    }
    made.notes = notes;
    out.write(made);
    more = !notes.ends_pass;
  }
}

// kCount cores in a row, from core kFirst on. Halving keeps the nesting shallow.
template <int kFirst, int kCount>
std::enable_if_t<kCount == 1> chain(hls::stream<Beat<Cell>> &in, const Pass pass,
                                    hls::stream<Beat<Result>> &out) {
  core<kFirst>(in, pass, out);
}

template <int kFirst, int kCount>
std::enable_if_t<(kCount > 1)> chain(hls::stream<Beat<Cell>> &in, const Pass pass,
                                     hls::stream<Beat<Result>> &out) {
#pragma HLS DATAFLOW
  hls::stream<Beat<Cell>> link("link");
#pragma HLS STREAM variable=link depth=2
  chain<kFirst, kCount / 2>(in, pass, link);
  chain<kFirst + kCount / 2, kCount - kCount / 2>(link, pass, out);
}

}  // namespace stencil
