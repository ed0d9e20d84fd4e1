// Attention from memory to memory. Each engine has its own head, and its stages work on different
// blocks of queries at once. Scores never leave it.
//
//   K, Q -> product -> shift -> softmax core -> product -> context
//                                          V ->
//
// The engines' paths part at the readers and meet at the writer, yet no depth outside the softmax
// core can deadlock. Every process takes blocks in the order of `Turn`, each port has its own
// bundle, and no stage needs a later block in order to finish one. So nothing stands in the way of
// the earliest block that is not yet written. Two words keep a stream at full rate.
#pragma once

#include <type_traits>

#include "attention_memory.hpp"
#include "attention_product.hpp"
#include "attention_scale.hpp"
#include "softmax_core.hpp"

namespace attention {

using Score = ap_int<kScoreBits>;
using Probabilities = softmax::Beat<softmax::Probability>;

struct Scores {
  using A = ap_int<kQkBits>;
  using B = A;
  using Sum = Score;
  static constexpr int kGroup = kQGroup;
  static constexpr int k(int) { return kHeadDim; }
  static constexpr int n(int tokens) { return tokens; }
};

struct Context {
  using A = softmax::Probability;
  using B = ap_int<kVBits>;
  using Sum = ap_int<kContextBits>;
  static constexpr int kGroup = softmax::kLanes;
  static constexpr int k(int tokens) { return tokens; }
  static constexpr int n(int) { return kHeadDim; }
};

using WordOfQ = Vector<Scores::A, Scores::kGroup>;

struct ScoreToPower {
  ap_uint<6> shift;

  softmax::Power operator()(const Score &score, bool present) const {
    return to_power(score, shift, present);
  }
};

inline void regroup_scores(hls::stream<WordOfC<Scores>> &in, const Share share,
                           hls::stream<softmax::Lanes<Score>> &out) {
regroup_block:
  for (Blocks<kRows> block(share); !block.done(); block.next())
    dse::regroup_rows(in, block.queries(), share.tokens, 0, 0, out);
}

inline void scale(hls::stream<softmax::Lanes<Score>> &in, const Share share,
                  softmax::Beats<softmax::Power> &out) {
  softmax::to_powers(in, share.queries, share.tokens, ScoreToPower{share.shift}, out);
}

// An engine's first half, from Q and K.
template <int kEngine>
void stage(hls::stream<WordOfQ> &q, hls::stream<WordOfB<Scores>> &k, const Share share,
           hls::stream<Probabilities> &out) {
#pragma HLS DATAFLOW
  hls::stream<WordOfC<Scores>> words("words");
  hls::stream<softmax::Lanes<Score>> scores("scores");
  hls::stream<softmax::Beat<softmax::Power>> powers("powers");
#pragma HLS STREAM variable=words depth=2
#pragma HLS STREAM variable=scores depth=2
#pragma HLS STREAM variable=powers depth=2
  product<Scores, kEngine>(q, k, share, words);
  regroup_scores(words, share, scores);
  scale(scores, share, powers);
  softmax::core(powers, share.queries, out);
}

// Its second half, from the probabilities and V.
template <int kEngine>
void stage(hls::stream<Probabilities> &p, hls::stream<WordOfB<Context>> &v, const Share share,
           hls::stream<WordOfC<Context>> &out) {
  product<Context, kEngine>(p, v, share, out);
}

template <int kEngine, typename A, typename B, typename Out>
void one_engine(A &a, B &b, const Job job, Out &out) {
  stage<kEngine>(a, b, Share(job, kEngine), out);
}

// The stage that suits these streams, side by side in the first kCount engines.
template <int kCount, typename A, typename B, typename Out>
std::enable_if_t<kCount == 1> engines(A (&a)[kHeadPar], B (&b)[kHeadPar], const Job job,
                                      Out (&out)[kHeadPar]) {
  one_engine<0>(a[0], b[0], job, out[0]);
}

template <int kCount, typename A, typename B, typename Out>
std::enable_if_t<(kCount > 1)> engines(A (&a)[kHeadPar], B (&b)[kHeadPar], const Job job,
                                       Out (&out)[kHeadPar]) {
#pragma HLS DATAFLOW
  engines<kCount - 1>(a, b, job, out);
  one_engine<kCount - 1>(a[kCount - 1], b[kCount - 1], job, out[kCount - 1]);
}

inline void probabilities(const Word *q, const Word *k, const Job job,
                          hls::stream<Probabilities> (&out)[kHeadPar]) {
#pragma HLS DATAFLOW
  hls::stream<WordOfQ> q_words[kHeadPar];
  hls::stream<WordOfB<Scores>> k_words[kHeadPar];
#pragma HLS STREAM variable=q_words depth=2
#pragma HLS STREAM variable=k_words depth=2
  load<ArrayQ>(q, job, q_words);
  load<ArrayK>(k, job, k_words);
  engines<kHeadPar>(q_words, k_words, job, out);
}

inline void attend_to_scores(const Word *q, const Word *k, const Job job, Word *y) {
#pragma HLS DATAFLOW
  hls::stream<Probabilities> p[kHeadPar];
#pragma HLS STREAM variable=p depth=2
  probabilities(q, k, job, p);
  store<softmax::kLanes>(p, job, y);
}

inline void attend_to_context(const Word *q, const Word *k, const Word *v, const Job job, Word *y) {
#pragma HLS DATAFLOW
  hls::stream<Probabilities> p[kHeadPar];
  hls::stream<WordOfB<Context>> v_words[kHeadPar];
  hls::stream<WordOfC<Context>> context[kHeadPar];
#pragma HLS STREAM variable=p depth=2
#pragma HLS STREAM variable=v_words depth=2
#pragma HLS STREAM variable=context depth=2
  probabilities(q, k, job, p);
  load<ArrayV>(v, job, v_words);
  engines<kHeadPar>(p, v_words, job, context);
  store<kCols>(context, job, y);
}

// With arguments out of range it does nothing, where more tokens would overrun its buffers.
inline void engine(const Word *q, const Word *k, const Word *v, Word *y, int heads, int tokens,
                   int shift) {
  if (heads < 1 || heads >= 1 << 16 || tokens < 1 || tokens > kTokens || shift < 0 || shift > 63)
    return;
  if (kContext) attend_to_context(q, k, v, {heads, tokens, shift}, y);
  else attend_to_scores(q, k, {heads, tokens, shift}, y);
}

}  // namespace attention
