// From the array, through C's buffer and any output stage, to memory.
#pragma once

#include "gemm_operands.hpp"

namespace gemm {

using Sum = dse::Integer<kSumBits, kSigned>;
using Total = dse::Integer<2 * kBits + 16, kSigned>;
using Sums = Vector<Sum, kCols>;
using Totals = Vector<Total, kCols>;
constexpr int kRowWords = dse::ceil_div(kTileN, kCols);
using ResultTile = Totals[kTileM * kRowWords];

// Adds up the steps of one tile of C.
inline void accumulate(hls::stream<Sums> &in, Step step, ResultTile &tile) {
#pragma HLS INLINE off
add_step:
  for (; !step.done() && step.k0 < step.all.k; step.k0 += step.all.tile_k) {
  add_word:
    for (Cursor at(step, kOs ? kRows : step.period()); !at.done(); at.next()) {
#pragma HLS PIPELINE II=1
#pragma HLS DEPENDENCE variable=tile type=inter direction=RAW distance=4 dependent=true
      const Sums sums = in.read();
      const int top = kWs ? 0 : at.outer * (kOs ? kRows : kCols);
      const int row = top + (kIs ? at.age % kCols : at.age);
      const int word = kOs ? at.inner : kWs ? at.outer : at.age / kCols;
      if (row < step.m() && word < kRowWords) {
        const bool adds = step.k0 || (!kOs && at.inner);
        Totals totals = tile[row * kRowWords + word];
      add_lane:
        for (int j = 0; j < kCols; ++j) totals[j] = (adds ? totals[j] : Total(0)) + sums[j];
        tile[row * kRowWords + word] = totals;
      }
    }
  }
}

inline void unload(const ResultTile &tile, const Step step, hls::stream<Totals> &out) {
#pragma HLS INLINE off
unload_row:
  for (int row = 0; row < step.m(); ++row) {
  unload_word:
    for (int word = 0; word < dse::ceil_div(step.n(), kCols); ++word) {
#pragma HLS PIPELINE II=1
      out.write(tile[row * kRowWords + word]);
    }
  }
}

inline void buffer_results(hls::stream<Sums> &in, const Sizes sizes, hls::stream<Totals> &out) {
  static ResultTile ping, pong;
#pragma HLS AGGREGATE variable=ping
#pragma HLS AGGREGATE variable=pong
  Step ahead(sizes);
  accumulate(in, ahead, ping);
buffer_tile:
  for (bool in_pong = false; !ahead.done(); in_pong = !in_pong) {
    const Step step = ahead;
    ahead.next_tile();
    if (kBuffers == 1) {
      unload(ping, step, out);
      accumulate(in, ahead, ping);
    } else if (in_pong) {
      unload(pong, step, out);
      accumulate(in, ahead, ping);
    } else {
      unload(ping, step, out);
      accumulate(in, ahead, pong);
    }
  }
}

// C goes to memory in lanes no wider than the bus.
constexpr int kLaneBits = dse::min(kOutBits, kBusBits), kParts = kOutBits / kLaneBits;
using Lanes = Vector<ap_uint<kLaneBits>, kCols * kParts>;
using OutBeat = Vector<ap_uint<kLaneBits>, kBusBits / kLaneBits>;

struct Bias {
  using Lane = ap_int<32>;
  static constexpr int kFed = kCols;
  static constexpr bool kBanked = false;

  static dse::Rows rows(const Step &s) { return tile_rows<32>(s.all.n, 0, s.k0 == 0, s.n0, s.n()); }
};

struct Scaling {
  ap_uint<6> shift;
  bool relu;
  ap_uint<15> multiplier;

  // Halves round up, and the result saturates.
  Element apply(const Total &total, const ap_int<32> &bias) const {
#pragma HLS INLINE
    constexpr int kMost = (1 << (kBits - kSigned)) - 1, kLeast = kSigned ? -kMost - 1 : 0;
    using Wide = ap_int<Total::width + 18>;
    const Wide doubled = Wide((total + bias) * (kScales ? multiplier : ap_uint<15>(1))) << 1;
    const Wide rounded = ((doubled >> shift) + 1) >> 1;
    const int least = relu ? 0 : kLeast;
    return rounded > kMost ? Element(kMost) : rounded < least ? Element(least) : Element(rounded);
  }
};

inline void requantize(hls::stream<Totals> &in, hls::stream<BufferWord<Bias>> &biases,
                       const Sizes sizes, const Scaling scaling, hls::stream<Lanes> &out) {
  BufferWord<Bias> kept[kRowWords];
#pragma HLS AGGREGATE variable=kept
scale_tile:
  for (Step step(sizes); !step.done(); step.next_tile()) {
    const int words = dse::ceil_div(step.n(), kCols);
  keep_bias:
    for (int word = 0; word < words; ++word) {
#pragma HLS PIPELINE II=1
      kept[word] = biases.read();
    }
  scale_row:
    for (int row = 0; row < step.m(); ++row) {
    scale_word:
      for (int word = 0; word < words; ++word) {
#pragma HLS PIPELINE II=1
        const Totals totals = in.read();
        Lanes lanes;
        for (int j = 0; j < kCols; ++j) lanes[j] = scaling.apply(totals[j], kept[word][j]);
        out.write(lanes);
      }
    }
  }
}

inline void widen(hls::stream<Totals> &in, const Sizes sizes, hls::stream<Lanes> &out) {
widen_tile:
  for (Step step(sizes); !step.done(); step.next_tile()) {
  widen_word:
    for (int word = 0; word < step.m() * dse::ceil_div(step.n(), kCols); ++word) {
#pragma HLS PIPELINE II=1
      const Totals totals = in.read();
      Lanes lanes;
      for (int j = 0; j < kCols * kParts; ++j)
        lanes[j] = ap_int<kOutBits>(totals[j / kParts]) >> j % kParts * kLaneBits;
      out.write(lanes);
    }
  }
}

inline dse::Rows result_rows(const Step &s) {
  return tile_rows<kLaneBits>(s.all.n * kParts, s.m0, s.m(), s.n0 * kParts, s.n() * kParts);
}

inline void regroup_results(hls::stream<Lanes> &in, const Sizes sizes, hls::stream<OutBeat> &out) {
regroup_tile:
  for (Step step(sizes); !step.done(); step.next_tile()) {
    const dse::Rows rows = result_rows(step);
    dse::regroup_rows(in, rows.count, rows.length, 0, rows.offset, out);
  }
}

inline void write_results(hls::stream<OutBeat> &in, const Sizes sizes, Word *c) {
  Word ends[kTileM];
write_tile:
  for (Step step(sizes); !step.done(); step.next_tile())
    dse::write_rows(in, result_rows(step), ends, c);
}

}  // namespace gemm
