// From memory, through the tile buffers, to the edges of the array.
#pragma once

#include "gemm_array.hpp"
#include "gemm_steps.hpp"

namespace gemm {

using Word = ap_uint<kBusBits>;
using Element = dse::Integer<kBits, kSigned>;

// What a buffer gives the array in a cycle: word `along` of a row or, if the buffer is banked,
// element `along` of as many rows. Rows from `end` on give zeros.
struct Place {
  int row, along, end;
};

struct OperandA {
  using Lane = Element;
  static constexpr int kTileRows = kTileM, kTileCols = kTileK, kFed = kRows;
  static constexpr bool kBanked = kOs;

  static dse::Rows rows(const Step &s) {
    return tile_rows<kBits>(s.all.k, s.m0, s.new_a() ? s.m() : 0, s.k0, s.k());
  }
  static Place place(const Step &s, const Cursor &at) {
    if (kOs) return {at.outer * kRows, at.age, at.age < s.k() ? s.m() : 0};
    return {kWs ? at.age : at.outer * kCols + at.age, at.inner, s.m()};
  }
};

struct OperandB {
  using Lane = Element;
  static constexpr int kTileRows = kTileK, kTileCols = kTileN, kFed = kIs ? kRows : kCols;
  static constexpr bool kBanked = kIs;

  static dse::Rows rows(const Step &s) {
    return tile_rows<kBits>(s.all.n, s.k0, s.new_b() ? s.k() : 0, s.n0, s.n());
  }
  static Place place(const Step &s, const Cursor &at) {
    if (kIs) return {at.inner * kRows, at.age, at.age < s.n() ? s.k() : 0};
    return kOs ? Place{at.age, at.inner, s.k()} : Place{at.inner * kRows + at.age, at.outer, s.k()};
  }
};

template <typename Operand>
using BusBeat = Vector<typename Operand::Lane, kBusBits / Operand::Lane::width>;
template <typename Operand>
using BufferWord = Vector<typename Operand::Lane, Operand::kBanked ? kGroup : Operand::kFed>;

template <typename Operand>
struct Feed {
  Vector<Element, Operand::kFed> elements;
  bool mark;  // a block's last cycle if the array holds sums, and otherwise its first
  bool last;  // of the run
};

template <typename Operand>
void read_tiles(const Word *memory, const Sizes sizes, hls::stream<BusBeat<Operand>> &out) {
read_tile:
  for (Step step(sizes); !step.done(); step.next())
    dse::read_rows<typename Operand::Lane>(memory, Operand::rows(step), out);
}

template <typename Operand>
void regroup_tiles(hls::stream<BusBeat<Operand>> &in, const Sizes sizes,
                   hls::stream<BufferWord<Operand>> &out) {
regroup_tile:
  for (Step step(sizes); !step.done(); step.next()) {
    const dse::Rows rows = Operand::rows(step);
    dse::regroup_rows(in, rows.count, rows.length, rows.offset, 0, out);
  }
}

template <typename Operand>
struct Buffer {
  static constexpr int kBanks = Operand::kBanked ? Operand::kFed : 1;
  static constexpr int kLanes = Operand::kBanked ? kGroup : Operand::kFed;
  static constexpr int kRowWords = dse::ceil_div(Operand::kTileCols, kLanes);
  using Tile = BufferWord<Operand>[kBanks][dse::ceil_div(Operand::kTileRows, kBanks) * kRowWords];

  static void fill(hls::stream<BufferWord<Operand>> &in, const dse::Rows rows, Tile &tile) {
#pragma HLS INLINE off
  fill_row:
    for (int row = 0; row < rows.count; ++row) {
    fill_word:
      for (int word = 0; word < dse::ceil_div(rows.length, kLanes); ++word) {
#pragma HLS PIPELINE II=1
        tile[row % kBanks][row / kBanks * kRowWords + word] = in.read();
      }
    }
  }

  static void feed(const Tile &tile, const Step step, hls::stream<Feed<Operand>> &out) {
#pragma HLS INLINE off
  feed_cycle:
    for (Cursor at(step, step.period()); !at.done(); at.next()) {
#pragma HLS PIPELINE II=1
      const Place place = Operand::place(step, at);
      const int word = Operand::kBanked ? place.along / kLanes : place.along;
      const int address = place.row / kBanks * kRowWords + word;
      Feed<Operand> fed = {{}, kOs ? at.ends_block() : at.age == 0, step.last() && at.last()};
    feed_lane:
      for (int i = 0; i < Operand::kFed; ++i) {
        const int bank = i % kBanks, lane = Operand::kBanked ? place.along % kLanes : i;
        fed.elements[i] = place.row + bank < place.end ? tile[bank][address][lane] : Element(0);
      }
      out.write(fed);
    }
  }
};

// With two buffers, the calls in each branch share nothing, and so run at the same time.
template <typename Operand>
void buffer_tiles(hls::stream<BufferWord<Operand>> &in, const Sizes sizes,
                  hls::stream<Feed<Operand>> &out) {
  using Own = Buffer<Operand>;
  static typename Own::Tile ping, pong;
#pragma HLS ARRAY_PARTITION variable=ping complete dim=1
#pragma HLS ARRAY_PARTITION variable=pong complete dim=1
#pragma HLS AGGREGATE variable=ping
#pragma HLS AGGREGATE variable=pong
  Step ahead(sizes);
  bool in_pong = false;
  Own::fill(in, Operand::rows(ahead), ping);
buffer_step:
  while (!ahead.done()) {
    const Step step = ahead;
    ahead.next();
    dse::Rows next = Operand::rows(ahead);
    if (ahead.done()) next.count = 0;
    if (kBuffers == 1) {
      Own::feed(ping, step, out);
      Own::fill(in, next, ping);
    } else if (in_pong) {
      Own::feed(pong, step, out);
      Own::fill(in, next, ping);
    } else {
      Own::feed(ping, step, out);
      Own::fill(in, next, pong);
    }
    in_pong ^= next.count > 0;
  }
}

}  // namespace gemm
