// C = A x B, from memory to memory.
//
// The processes form a tree with the writer at its root, and each port has its own bundle. No
// stream's reader waits on a second path from its writer, so no depth can deadlock, and two words
// keep a stream at full rate.
#pragma once

#include <type_traits>

#include "gemm_results.hpp"

namespace gemm {

using Array = std::conditional_t<
    kOs, SumArray<Element, Element, Sum, kRows, kCols, kPack>,
    std::conditional_t<kWs, WeightArray<Element, Sum, kRows, kCols, kPack>,
                       InputArray<Element, Sum, kRows, kCols, kPack>>>;

// One loop for the whole run, so that the array fills and drains only once.
inline void multiply(hls::stream<Feed<OperandA>> &a_feeds, hls::stream<Feed<OperandB>> &b_feeds,
                     hls::stream<Sums> &out) {
  Array array;
  bool feeding = true;
cycle:
  for (int left = Array::kLatency + (kOs ? kRows : 1); left; left -= !feeding) {
#pragma HLS PIPELINE II=1
    Feed<OperandA> a = {decltype(a.elements)::filled(0), false, true};
    Feed<OperandB> b = {decltype(b.elements)::filled(0), false, true};
    if (feeding) {
      a = a_feeds.read();
      b = b_feeds.read();
    }
    feeding = !a.last;
    Sums sums;
    if (array.cycle(a.elements, b.elements, a.mark, sums)) out.write(sums);
  }
}

template <typename Operand>
void load(const Word *memory, const Sizes sizes, hls::stream<BufferWord<Operand>> &words) {
#pragma HLS DATAFLOW
  hls::stream<BusBeat<Operand>> beats("beats");
#pragma HLS STREAM variable=beats depth=2
  read_tiles<Operand>(memory, sizes, beats);
  regroup_tiles<Operand>(beats, sizes, words);
}

inline void compute(const Word *a, const Word *b, const Sizes sizes, hls::stream<Totals> &totals) {
#pragma HLS DATAFLOW
  hls::stream<BufferWord<OperandA>> a_words("a_words");
  hls::stream<BufferWord<OperandB>> b_words("b_words");
  hls::stream<Feed<OperandA>> a_feeds("a_feeds");
  hls::stream<Feed<OperandB>> b_feeds("b_feeds");
  hls::stream<Sums> sums("sums");
#pragma HLS STREAM variable=a_words depth=2
#pragma HLS STREAM variable=b_words depth=2
#pragma HLS STREAM variable=a_feeds depth=2
#pragma HLS STREAM variable=b_feeds depth=2
#pragma HLS STREAM variable=sums depth=2
  load<OperandA>(a, sizes, a_words);
  load<OperandB>(b, sizes, b_words);
  buffer_tiles<OperandA>(a_words, sizes, a_feeds);
  buffer_tiles<OperandB>(b_words, sizes, b_feeds);
  multiply(a_feeds, b_feeds, sums);
  buffer_results(sums, sizes, totals);
}

inline void store(hls::stream<Lanes> &lanes, const Sizes sizes, Word *c) {
#pragma HLS DATAFLOW
  hls::stream<OutBeat> beats("beats");
#pragma HLS STREAM variable=beats depth=2
  regroup_results(lanes, sizes, beats);
  write_results(beats, sizes, c);
}

inline void product(const Word *a, const Word *b, const Sizes sizes, Word *c) {
#pragma HLS DATAFLOW
  hls::stream<Totals> totals("totals");
  hls::stream<Lanes> lanes("lanes");
#pragma HLS STREAM variable=totals depth=2
#pragma HLS STREAM variable=lanes depth=2
  compute(a, b, sizes, totals);
  widen(totals, sizes, lanes);
  store(lanes, sizes, c);
}

inline void layer(const Word *a, const Word *b, const Word *bias, const Sizes sizes,
                  const Scaling scaling, Word *c) {
#pragma HLS DATAFLOW
  hls::stream<Totals> totals("totals");
  hls::stream<BufferWord<Bias>> biases("biases");
  hls::stream<Lanes> lanes("lanes");
#pragma HLS STREAM variable=totals depth=2
#pragma HLS STREAM variable=biases depth=2
#pragma HLS STREAM variable=lanes depth=2
  compute(a, b, sizes, totals);
  load<Bias>(bias, sizes, biases);
  requantize(totals, biases, sizes, scaling, lanes);
  store(lanes, sizes, c);
}

inline void engine(const Word *a, const Word *b, Word *c, int m, int k, int n, int tile_m,
                   int tile_k, int tile_n) {
  product(a, b, {m, k, n, tile_m, tile_k, tile_n}, c);
}

inline void engine(const Word *a, const Word *b, Word *c, int m, int k, int n, int tile_m,
                   int tile_k, int tile_n, const Word *bias, int shift, int relu,
                   int multiplier = 1) {
  layer(a, b, bias, {m, k, n, tile_m, tile_k, tile_n}, {shift, relu != 0, multiplier}, c);
}

}  // namespace gemm
