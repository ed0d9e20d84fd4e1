// Rows as pieces of words, and joining those up. A cell that is wider than the bus is several parts.
#pragma once

#include <hls_stream.h>

#include "dse_movers.hpp"
#include "stencil_tiles.hpp"

namespace stencil {

using InPart = ap_uint<kInPartBits>;
using OutPart = ap_uint<kOutPartBits>;

// A word, of which `count` parts from `first` on belong to the row. An empty one ends the pass.
template <typename Part, int kParts>
struct Piece {
  Vector<Part, kParts> parts;
  ap_uint<11> first, count;
  bool ends_row;
};

template <typename Part, int kParts>
void end_pass(hls::stream<Piece<Part, kParts>> (&out)[kRowPar]) {
#pragma HLS INLINE
end_engines:
  for (int engine = 0; engine < kRowPar; ++engine) {
#pragma HLS UNROLL
    out[engine].write({Vector<Part, kParts>::filled(0), 0, 0, false});
  }
}

// A run of a tile's row that lies side by side in words of kParts. A row is one run, or more where
// it wraps round.
template <int kParts>
struct Run {
  int start, left, extent;  // in parts

  explicit Run(const Tile &tile)
      : start(wrapped<X>(tile.start().x, tile.source.x) * kInParts),
        left(tile.loaded_cells() * kInParts),
        extent(tile.source.x * kInParts) {}

  bool exists() const { return left > 0; }
  void next() {
    left -= extent - start;
    start = 0;
  }

  int stop() const { return min(start + left, extent); }
  int first_word() const { return start / kParts; }
  int words() const { return ceil_div(stop(), kParts) - first_word(); }

  Piece<InPart, kParts> piece(int word, const Vector<InPart, kParts> &parts) const {
    const int at = (first_word() + word) * kParts;
    const int from = max(start - at, 0), to = min(stop() - at, kParts);
    return {parts, from, to - from, at + to == start + left};
  }
};

// Packs each row's pieces into words of kOut, and fills its last word with zeros. The engines'
// rows are cut alike, so they share the control.
template <typename Part, int kIn, int kOut>
void splice(hls::stream<Piece<Part, kIn>> (&in)[kRowPar],
            hls::stream<Vector<Part, kOut>> (&out)[kRowPar]) {
  Vector<Part, kIn + kOut - 1> held[kRowPar];
#pragma HLS ARRAY_PARTITION variable=held complete dim=0
  ap_uint<12> fill = 0;
  bool flushing = false, more = true;
splice:
  while (more) {
#pragma HLS PIPELINE II=1
    if (!flushing && fill < kOut) {
      Piece<Part, kIn> piece;
    take:
      for (int engine = 0; engine < kRowPar; ++engine) {
        piece = in[engine].read();
        dse::append(held[engine], fill, piece.parts, piece.first, piece.count);
      }
      fill += piece.count;
      flushing = piece.ends_row;
      more = piece.count != 0;
    }
    if (flushing || fill >= kOut) {
    give:
      for (int engine = 0; engine < kRowPar; ++engine)
        out[engine].write(dse::shift_out<kOut>(held[engine]));
      fill = max(fill - kOut, 0);
      flushing = flushing && fill != 0;
    }
  }
}

}  // namespace stencil
