// One of a head's two products on a systolic array: Q times K transposed, or P times V. It takes B
// for a whole head and A in blocks of kRows rows, and gives the rows of C, kCols elements at a time.
//
// `P` has the types A, B and Sum; kGroup, the elements in a word of A; and the sizes k and n.
#pragma once

#include <hls_stream.h>

#include "attention_order.hpp"
#include "gemm_array.hpp"

namespace attention {

template <typename P>
using ColumnOfA = Vector<typename P::A, kRows>;
template <typename P>
using WordOfB = Vector<typename P::B, kCols>;
template <typename P>
using WordOfC = Vector<typename P::Sum, kCols>;

// The array passes over a block of A once for each word in a row of B.
template <typename P>
int passes(int tokens) { return dse::ceil_div(P::n(tokens), kCols); }

// In each buffer, a tile serves up to kQueries queries. With none, `fill` and `drain` do nothing.
template <typename P>
struct BufferA {
  static constexpr int kQueries = kRows;
  using Tile = Vector<typename P::A, P::kGroup>[kRows][dse::ceil_div(P::k(kTokens), P::kGroup)];

  template <typename In>
  static void fill(hls::stream<In> &in, int queries, int tokens, Tile &tile) {
#pragma HLS INLINE off
  fill_a_row:
    for (int row = 0; row < queries; ++row) {
    fill_a_word:
      for (int word = 0; word < dse::ceil_div(P::k(tokens), P::kGroup); ++word) {
#pragma HLS PIPELINE II=1
        tile[row][word] = in.read();
      }
    }
  }

  static void drain(const Tile &tile, int queries, int tokens, hls::stream<ColumnOfA<P>> &out) {
#pragma HLS INLINE off
  feed_a_pass:
    for (int pass = 0; pass < (queries ? passes<P>(tokens) : 0); ++pass) {
    feed_a_column:
      for (int k = 0, word = 0, lane = 0; k < P::k(tokens); ++k) {
#pragma HLS PIPELINE II=1
        ColumnOfA<P> column;
      feed_a_row:
        for (int i = 0; i < kRows; ++i)
          column[i] = i < queries ? tile[i][word][lane] : typename P::A(0);
        out.write(column);
        word += lane == P::kGroup - 1;
        lane = lane == P::kGroup - 1 ? 0 : lane + 1;
      }
    }
  }
};

template <typename P>
struct BufferB {
  static constexpr int kQueries = kTokens;
  using Tile = WordOfB<P>[1][P::k(kTokens)][dse::ceil_div(P::n(kTokens), kCols)];

  static void fill(hls::stream<WordOfB<P>> &in, int queries, int tokens, Tile &tile) {
#pragma HLS INLINE off
  fill_b_row:
    for (int k = 0; k < (queries ? P::k(tokens) : 0); ++k) {
    fill_b_word:
      for (int word = 0; word < passes<P>(tokens); ++word) {
#pragma HLS PIPELINE II=1
        tile[0][k][word] = in.read();
      }
    }
  }

  static void drain(const Tile &tile, int queries, int tokens, hls::stream<WordOfB<P>> &out) {
#pragma HLS INLINE off
  feed_b_block:
    for (int query = 0; query < queries; query += kRows) {
    feed_b_pass:
      for (int pass = 0; pass < passes<P>(tokens); ++pass) {
      feed_b_row:
        for (int k = 0; k < P::k(tokens); ++k) {
#pragma HLS PIPELINE II=1
          out.write(tile[0][k][pass]);
        }
      }
    }
  }
};

template <typename P>
struct BufferC {
  static constexpr int kQueries = kRows;
  using Tile = WordOfC<P>[1][kRows][dse::ceil_div(P::n(kTokens), kCols)];

  static void fill(hls::stream<WordOfC<P>> &in, int queries, int tokens, Tile &tile) {
#pragma HLS INLINE off
  fill_c_pass:
    for (int pass = 0; pass < (queries ? passes<P>(tokens) : 0); ++pass) {
    fill_c_row:
      for (int row = 0; row < kRows; ++row) {
#pragma HLS PIPELINE II=1
        tile[0][row][pass] = in.read();
      }
    }
  }

  static void drain(const Tile &tile, int queries, int tokens, hls::stream<WordOfC<P>> &out) {
#pragma HLS INLINE off
  unload_row:
    for (int row = 0; row < queries; ++row) {
    unload_word:
      for (int word = 0; word < passes<P>(tokens); ++word) {
#pragma HLS PIPELINE II=1
        out.write(tile[0][row][word]);
      }
    }
  }
};

// The calls in each branch share nothing, and so run at the same time. A tile's first index is its
// bank. kEngine gives each engine its own statics.
template <typename Buffer, int kEngine, typename In, typename Out>
void double_buffer(hls::stream<In> &in, const Share share, hls::stream<Out> &out) {
  static typename Buffer::Tile ping, pong;
#pragma HLS ARRAY_PARTITION variable=ping complete dim=1
#pragma HLS ARRAY_PARTITION variable=pong complete dim=1
#pragma HLS AGGREGATE variable=ping
#pragma HLS AGGREGATE variable=pong
  int held = 0;
  bool in_pong = true;
buffer_tile:
  for (Blocks<Buffer::kQueries> ahead(share); held || !ahead.done(); ahead.next()) {
    if (in_pong) {
      Buffer::drain(pong, held, share.tokens, out);
      Buffer::fill(in, ahead.queries(), share.tokens, ping);
    } else {
      Buffer::drain(ping, held, share.tokens, out);
      Buffer::fill(in, ahead.queries(), share.tokens, pong);
    }
    held = ahead.queries();
    in_pong = !in_pong;
  }
}

// The array empties after each block of queries, so that no result waits for a later operand.
template <typename P>
void multiply(hls::stream<ColumnOfA<P>> &columns, hls::stream<WordOfB<P>> &rows, const Share share,
              hls::stream<WordOfC<P>> &out) {
  using Array = gemm::SumArray<typename P::A, typename P::B, typename P::Sum, kRows, kCols>;
  constexpr int kEmptying = Array::kLatency + kRows - 1;
  const int depth = P::k(share.tokens), period = dse::max(depth, kRows);
  const int cycles = passes<P>(share.tokens) * period + kEmptying;
  Array array;
multiply_block:
  for (Blocks<kRows> block(share); !block.done(); block.next()) {
  multiply_cycle:
    for (int left = cycles, k = 0; left; --left, k = k + 1 < period ? k + 1 : 0) {
#pragma HLS PIPELINE II=1
      const bool feeding = left > kEmptying;
      ColumnOfA<P> a = ColumnOfA<P>::filled(0);
      WordOfB<P> b = WordOfB<P>::filled(0);
      if (feeding && k < depth) {
        a = columns.read();
        b = rows.read();
      }
      WordOfC<P> sums;
      if (array.cycle(a, b, feeding && k == period - 1, sums)) out.write(sums);
    }
  }
}

template <typename P, int kEngine, typename WordOfA>
void product(hls::stream<WordOfA> &a, hls::stream<WordOfB<P>> &b, const Share share,
             hls::stream<WordOfC<P>> &c) {
#pragma HLS DATAFLOW
  hls::stream<ColumnOfA<P>> columns("columns");
  hls::stream<WordOfB<P>> rows("rows");
  hls::stream<WordOfC<P>> sums("sums");
#pragma HLS STREAM variable=columns depth=2
#pragma HLS STREAM variable=rows depth=2
#pragma HLS STREAM variable=sums depth=2
  double_buffer<BufferA<P>, kEngine>(a, share, columns);
  double_buffer<BufferB<P>, kEngine>(b, share, rows);
  multiply<P>(columns, rows, share, sums);
  double_buffer<BufferC<P>, kEngine>(sums, share, c);
}

}  // namespace attention
