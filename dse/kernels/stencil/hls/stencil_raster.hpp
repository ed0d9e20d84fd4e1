// Sweeps each tile and its halo through the cores, and keeps the results.
#pragma once

#include "stencil_core.hpp"
#include "stencil_splice.hpp"

namespace stencil {

using Loaded = Vector<InPart, kPar * kInParts>;
using Kept = Piece<OutPart, kPar * kOutParts>;

inline Cells to_cells(const Loaded &loaded) {
#pragma HLS INLINE
  Cells cells;
load_lanes:
  for (int lane = 0; lane < kPar; ++lane) {
    Vector<InPart, kInParts> parts;
  load_parts:
    for (int part = 0; part < kInParts; ++part) parts[part] = loaded[lane * kInParts + part];
    cells[lane] = dse::join(parts);
  }
  return cells;
}

// One loop for a whole tile, so that no cycle is lost between its lines.
inline void raster(hls::stream<Loaded> (&in)[kRowPar], const Pass pass,
                   hls::stream<Beat<Cell>> &out) {
raster_tile:
  for (Tile tile(pass); tile.exists(); tile.next()) {
    const Place start = tile.start(), stop = tile.stop();
    const int x_loaded = start.x + tile.loaded_cells(), x_kept = tile.left + X::kTrail;
    const int x_stop = max(stop.x, start.x + kLeastBeats * kPar);
    const bool last = tile.right() == tile.result.x && tile.top + kGroupRows >= tile.result.y;
    Place at = start;
  raster_beat:
    while (at.z < stop.z) {
#pragma HLS PIPELINE II=1
      const bool loads = at.x < x_loaded && tile.any_loads(at.z, at.y);
      Beat<Cell> beat;
    raster_engine:
      for (int engine = 0; engine < kRowPar; ++engine)
        beat.cells[engine] = loads ? to_cells(in[engine].read()) : Cells::filled(0);

      const bool keeps = at.z >= Z::kTrail && at.y >= tile.top + Y::kTrail;
      const int from = max(x_kept - at.x, 0), to = min(stop.x - at.x, kPar);
      const bool ends_line = at.x + kPar >= x_stop, ends_plane = ends_line && at.y + 1 == stop.y;
      Notes &notes = beat.notes;
      notes.z = at.z;
      notes.y = at.y;
      notes.x = at.x;
      notes.starts_line = at.x == start.x;
      notes.starts_plane = at.x == start.x && at.y == start.y;
      notes.ends_pass = last && ends_plane && at.z + 1 == stop.z;
      notes.first_kept = from;
      notes.kept = keeps ? max(to - from, 0) : 0;
      notes.ends_row = at.x + kPar >= stop.x;
      out.write(beat);

      at.x = ends_line ? start.x : at.x + kPar;
      at.y = ends_plane ? start.y : at.y + ends_line;
      at.z += ends_plane;
    }
  }
}

// Drops the halo, and extends each result to its size in memory.
inline void trim(hls::stream<Beat<Result>> &in, hls::stream<Kept> (&out)[kRowPar]) {
  bool more = true;
trim_beat:
  while (more) {
#pragma HLS PIPELINE II=1
    const Beat<Result> beat = in.read();
    const Notes &notes = beat.notes;
  trim_engine:
    for (int engine = 0; engine < kRowPar; ++engine) {
      Vector<OutPart, kPar * kOutParts> parts;
    trim_part:
      for (int i = 0; i < kPar * kOutParts; ++i) {
        const ap_uint<kOutParts * kOutPartBits> stored = beat.cells[engine][i / kOutParts];
        parts[i] = dse::split<OutPart>(stored)[i % kOutParts];
      }
      if (notes.kept != 0)
        out[engine].write(
            {parts, notes.first_kept * kOutParts, notes.kept * kOutParts, notes.ends_row});
    }
    more = !notes.ends_pass;
  }
  end_pass(out);
}

// From the rows of each tile's halo to the rows of its results, in words of kOut parts.
//
// The processes form a line, and each moves all its engines' streams together. So no depth can
// deadlock, and two words keep a stream at full rate.
template <int kOut>
void compute(hls::stream<Loaded> (&in)[kRowPar], const Pass pass,
             hls::stream<Vector<OutPart, kOut>> (&out)[kRowPar]) {
#pragma HLS DATAFLOW
  hls::stream<Beat<Cell>> cells("cells");
  hls::stream<Beat<Result>> results("results");
  hls::stream<Kept> kept[kRowPar];
#pragma HLS STREAM variable=cells depth=2
#pragma HLS STREAM variable=results depth=2
#pragma HLS STREAM variable=kept depth=2
  raster(in, pass, cells);
  chain<0, kChain>(cells, pass, results);
  trim(results, kept);
  splice(kept, out);
}

}  // namespace stencil
