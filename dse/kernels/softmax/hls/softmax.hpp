// Softmax along rows, from memory to memory or between two AXI4-Stream ports.
//
// Outside the core the processes form a chain, in which no depth can deadlock.
#pragma once

#include "config.hpp"
#include "dse_axis.hpp"
#include "dse_movers.hpp"
#include "softmax_core.hpp"
#include "softmax_power.hpp"

namespace softmax {

using Logit = ap_int<kInBits>;
using InLane = ap_uint<8 * kInBytes>;
using OutLane = ap_uint<8 * kOutBytes>;

struct LogitToPower {
  Power operator()(const InLane &lane, bool present) const {
    constexpr int kMasked = -(1 << (kInBits - 1));
    return to_power(present ? Logit(lane) : Logit(kMasked));
  }
};

inline Lanes<OutLane> widened(const Lanes<Probability> &probabilities) {
#pragma HLS INLINE
  Lanes<OutLane> lanes;
widen_lane:
  for (int i = 0; i < kLanes; ++i) lanes[i] = probabilities[i];
  return lanes;
}

// Between streams

// A row that runs past the built length is cut there, and its rest counts as another.
template <typename In>
void receive(hls::stream<In> &in, int rows, Beats<Power> &out) {
  int count = 0;
receive_beat:
  while (rows) {
#pragma HLS PIPELINE II=1 style=flp
    const In given = in.read();
    const Lanes<InLane> logits = dse::split<InLane>(given.data);
    Beat<Power> beat;
  receive_lane:
    for (int i = 0; i < kLanes; ++i) beat[i] = to_power(Logit(logits[i]));
    beat.last = given.last || count == kBeats - 1;
    out.write(beat);
    count = beat.last ? 0 : count + 1;
    rows -= beat.last;
  }
}

template <typename Out>
void send(Beats<Probability> &in, int rows, hls::stream<Out> &out) {
send_beat:
  while (rows) {
#pragma HLS PIPELINE II=1 style=flp
    const Beat<Probability> beat = in.read();
    out.write(dse::beat<Out>(dse::join(widened(beat)), false, beat.last));
    rows -= beat.last;
  }
}

template <typename In, typename Out>
void engine(hls::stream<In> &in, hls::stream<Out> &out, int rows) {
#pragma HLS DATAFLOW
  hls::stream<Beat<Power>> powers("powers");
  hls::stream<Beat<Probability>> probabilities("probabilities");
#pragma HLS STREAM variable=powers depth=2
#pragma HLS STREAM variable=probabilities depth=2
  receive(in, rows, powers);
  core(powers, rows, probabilities);
  send(probabilities, rows, out);
}

// Between memories

using Word = ap_uint<kBusBits>;
using InWord = dse::Vector<InLane, kBusBits / InLane::width>;
using OutWord = dse::Vector<OutLane, kBusBits / OutLane::width>;

inline void read_logits(const Word *x, int rows, int length, hls::stream<InWord> &out) {
  dse::read_rows<InLane>(x, {0, kInStride, rows, 0, length}, out);
}

inline void widen(Beats<Probability> &in, int rows, hls::stream<Lanes<OutLane>> &out) {
widen_beat:
  while (rows) {
#pragma HLS PIPELINE II=1 style=flp
    const Beat<Probability> beat = in.read();
    out.write(widened(beat));
    rows -= beat.last;
  }
}

inline void write_probabilities(hls::stream<OutWord> &in, int rows, int length, Word *y) {
  Word end[1];
write_probability_row:
  for (int row = 0; row < rows; ++row)
    dse::write_rows(in, {ap_uint<24>(row) * kOutStride, kOutStride, 1, 0, length}, end, y);
}

inline void transform(const Word *x, int rows, int length, Word *y) {
#pragma HLS DATAFLOW
  hls::stream<InWord> in_words("in_words");
  hls::stream<Lanes<InLane>> logits("logits");
  hls::stream<Beat<Power>> powers("powers");
  hls::stream<Beat<Probability>> probabilities("probabilities");
  hls::stream<Lanes<OutLane>> lanes("lanes");
  hls::stream<OutWord> out_words("out_words");
#pragma HLS STREAM variable=in_words depth=2
#pragma HLS STREAM variable=logits depth=2
#pragma HLS STREAM variable=powers depth=2
#pragma HLS STREAM variable=probabilities depth=2
#pragma HLS STREAM variable=lanes depth=2
#pragma HLS STREAM variable=out_words depth=2
  read_logits(x, rows, length, in_words);
  dse::regroup_rows(in_words, rows, length, 0, 0, logits);
  to_powers(logits, rows, length, LogitToPower(), powers);
  core(powers, rows, probabilities);
  widen(probabilities, rows, lanes);
  dse::regroup_rows(lanes, rows, length, 0, 0, out_words);
  write_probabilities(out_words, rows, length, y);
}

// With arguments out of range it does nothing, where a longer row would hang it.
inline void engine(const Word *x, Word *y, int rows, int length) {
  if (rows > 0 && rows < 1 << 24 && length > 0 && length <= kLength) transform(x, rows, length, y);
}

}  // namespace softmax
