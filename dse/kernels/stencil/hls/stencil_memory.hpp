// The stencil from memory to memory. The engines take turns on the bus, a row at a time.
#pragma once

#include "stencil_raster.hpp"

namespace stencil {

using Word = ap_uint<kBusBits>;

constexpr int kInLanes = kBusBits / kInPartBits, kOutLanes = kBusBits / kOutPartBits;
using InPiece = Piece<InPart, kInLanes>;
using OutWord = Vector<OutPart, kOutLanes>;

// The engines compute in step, but the bus serves one whole row at a time. A queue that could not
// hold a row would block the turn that the others wait for: a deadlock. It holds two, so that the
// bus and the engines overlap. A run can have a part-used word at each end.
constexpr int kRuns = wraps<X>() ? 2 + kLineCells / X::kExtent : 1;
constexpr int kInDepth = kRowPar > 1 ? 2 * (kLineCells * kInParts / kInLanes + 2 * kRuns) : 2;
constexpr int kOutDepth = kRowPar > 1 ? 2 * ceil_div(kTileCols * kOutParts, kOutLanes) : 2;

enum class Grid { kX, kY, kScratch };

template <int kParts, int kLanes>
ap_uint<32> row_start(int z, int y) {
  return ap_uint<32>(z * Y::kExtent + y) * (kRowPitch * kParts / kLanes);
}

// One burst.
inline void read_run(const Word *grid, ap_uint<32> row, const Run<kInLanes> &run,
                     hls::stream<InPiece> (&out)[kRowPar], int engine) {
#pragma HLS INLINE
  const ap_uint<32> start = row + run.first_word();
read_word:
  for (int word = 0; word < run.words(); ++word) {
#pragma HLS PIPELINE II=1
    out[engine].write(run.piece(word, dse::split<InPart>(grid[start + word])));
  }
}

// Keeps an engine whose row lies beyond the grid in step with the others.
inline void skip_run(const Run<kInLanes> &run, hls::stream<InPiece> (&out)[kRowPar], int engine) {
#pragma HLS INLINE
skip_word:
  for (int word = 0; word < run.words(); ++word) {
#pragma HLS PIPELINE II=1
    out[engine].write(run.piece(word, Vector<InPart, kInLanes>::filled(0)));
  }
}

inline void read_tiles(const Word *x, const Word *y, const Word *scratch, const Grid from,
                       const Pass pass, hls::stream<InPiece> (&out)[kRowPar]) {
read_tile:
  for (Tile tile(pass); tile.exists(); tile.next()) {
  read_plane:
    for (int z = tile.start().z; z < tile.stop().z; ++z) {
    read_line:
      for (int line = tile.start().y; line < tile.stop().y; ++line) {
        if (!tile.any_loads(z, line)) continue;
      read_engine:
        for (int engine = 0, at = line; engine < kRowPar; ++engine, at += kTileRows) {
          const ap_uint<32> row = row_start<kInParts, kInLanes>(wrapped<Z>(z, pass.source.z),
                                                                wrapped<Y>(at, pass.source.y));
        read_runs:
          for (Run<kInLanes> run(tile); run.exists(); run.next()) {
            if (!tile.loads(z, at)) skip_run(run, out, engine);
            else if (from == Grid::kX) read_run(x, row, run, out, engine);
            else if (from == Grid::kY) read_run(y, row, run, out, engine);
            else read_run(scratch, row, run, out, engine);
          }
        }
      }
    }
  }
  end_pass(out);
}

// One burst.
inline void write_row(hls::stream<OutWord> (&in)[kRowPar], int engine, ap_uint<32> start, int words,
                      Word *grid) {
#pragma HLS INLINE
write_word:
  for (int word = 0; word < words; ++word) {
#pragma HLS PIPELINE II=1
    grid[start + word] = dse::join(in[engine].read());
  }
}

inline void drop_row(hls::stream<OutWord> (&in)[kRowPar], int engine, int words) {
#pragma HLS INLINE
drop_word:
  for (int word = 0; word < words; ++word) {
#pragma HLS PIPELINE II=1
    in[engine].read();
  }
}

// Strips start on whole words. A row's last word is filled with zeros.
inline void write_tiles(hls::stream<OutWord> (&in)[kRowPar], const Grid to, const Pass pass,
                        Word *y, Word *scratch) {
write_tile:
  for (Tile tile(pass); tile.exists(); tile.next()) {
    const int first = tile.left * kOutParts / kOutLanes;
    const int words = ceil_div(tile.right() * kOutParts, kOutLanes) - first;
  write_plane:
    for (int z = 0; z < tile.result.z; ++z) {
    write_line:
      for (int line = tile.top; line < tile.bottom(); ++line) {
      write_engine:
        for (int engine = 0, at = line; engine < kRowPar; ++engine, at += kTileRows) {
          const ap_uint<32> start = row_start<kOutParts, kOutLanes>(z, at) + first;
          if (at >= tile.result.y) drop_row(in, engine, words);
          else if (to == Grid::kY) write_row(in, engine, start, words, y);
          else write_row(in, engine, start, words, scratch);
        }
      }
    }
  }
}

// Each port has one process that reads it and at most one that writes it. No pass does both to the
// same grid.
inline void sweep(const Word *x, Word *y, Word *scratch, const Grid from, const Grid to,
                  const Pass pass) {
#pragma HLS DATAFLOW
  hls::stream<InPiece> pieces[kRowPar];
  hls::stream<Loaded> loaded[kRowPar];
  hls::stream<OutWord> words[kRowPar];
#pragma HLS STREAM variable=pieces depth=kInDepth
#pragma HLS STREAM variable=loaded depth=2
#pragma HLS STREAM variable=words depth=kOutDepth
  read_tiles(x, y, scratch, from, pass, pieces);
  splice(pieces, loaded);
  compute(loaded, pass, words);
  write_tiles(words, to, pass, y, scratch);
}

// The passes write to y and to the scratch grid in turn, so that the last lands in y. A length
// that the buffers were not built for does nothing.
inline void engine(const Word *x, Word *y, Word *scratch, int length, int passes) {
  if (length < kLeastLength || length > kMostLength) return;
  Pass pass = {{kAxes == 3 ? length : Z::kExtent, kAxes == 2 ? length : Y::kExtent,
                kAxes == 1 ? length : X::kExtent},
               true};
  Grid from = Grid::kX;
each_pass:
  for (int left = passes; left > 0; --left) {
#pragma HLS PIPELINE off
    const Grid to = left % 2 ? Grid::kY : Grid::kScratch;
    sweep(x, y, scratch, from, to, pass);
    pass = {pass.result(), false};
    from = to;
  }
}

}  // namespace stencil
