// Between the arrays in memory and the engines' streams.
#pragma once

#include "attention_order.hpp"
#include "dse_movers.hpp"

namespace attention {

using Word = ap_uint<kBusBits>;

// Rows from `first` on of the turn's head, in an array that has `height` for each.
inline dse::Rows head_rows(const Turn &turn, int height, int stride, int first, int count,
                           int length) {
  return {ap_uint<30>(turn.head() * height + first) * stride, stride, count, 0, length};
}

// What moves in each turn. K and V come with a head's first block.
struct ArrayQ {
  using Lane = ap_int<8 * kQkBytes>;

  static dse::Rows rows(const Turn &t) {
    return head_rows(t, kTokens, kQStride, t.query, t.queries(), kHeadDim);
  }
};

struct ArrayK {
  using Lane = ap_int<8 * kQkBytes>;

  static dse::Rows rows(const Turn &t) {
    return head_rows(t, kHeadDim, kKStride, 0, t.query ? 0 : kHeadDim, t.job.tokens);
  }
};

struct ArrayV {
  using Lane = ap_int<8 * kVBytes>;

  static dse::Rows rows(const Turn &t) {
    return head_rows(t, kTokens, kVStride, 0, t.query ? 0 : t.job.tokens, kHeadDim);
  }
};

// The output goes to memory in lanes no wider than the bus, kParts to an element.
struct ArrayY {
  using Lane = ap_uint<dse::min(8 * kOutBytes, kBusBits)>;
  static constexpr int kParts = 8 * kOutBytes / Lane::width;

  static dse::Rows rows(const Turn &t) {
    const int width = kContext ? kHeadDim : t.job.tokens;
    return head_rows(t, kTokens, kOutStride, t.query, t.queries(), width * kParts);
  }
};

template <typename Array>
using BusBeat = Vector<typename Array::Lane, kBusBits / Array::Lane::width>;

template <typename Array>
void read_turns(const Word *memory, const Job job, hls::stream<BusBeat<Array>> &out) {
read_turn:
  for (Turn turn(job); !turn.done(); turn.next())
    dse::read_rows<typename Array::Lane>(memory, Array::rows(turn), out);
}

template <typename Array, typename In, typename Out>
void regroup_turns(hls::stream<In> &in, const Job job, hls::stream<Out> &out) {
regroup_turn:
  for (Turn turn(job); !turn.done(); turn.next()) {
    const dse::Rows rows = Array::rows(turn);
    dse::regroup_rows(in, rows.count, rows.length, 0, 0, out);
  }
}

template <typename Array, typename T, int kLanes>
void deal(hls::stream<Vector<typename Array::Lane, kLanes>> &in, const Job job,
          hls::stream<Vector<T, kLanes>> (&per_engine)[kHeadPar]) {
deal_turn:
  for (Turn turn(job); !turn.done(); turn.next()) {
    const dse::Rows rows = Array::rows(turn);
  deal_word:
    for (int left = rows.count * rows.words(kLanes); left; --left) {
#pragma HLS PIPELINE II=1
      const Vector<typename Array::Lane, kLanes> lanes = in.read();
      Vector<T, kLanes> narrowed;
    narrow_lane:
      for (int i = 0; i < kLanes; ++i) narrowed[i] = lanes[i];
      per_engine[turn.engine].write(narrowed);
    }
  }
}

template <typename Array, typename T, int kLanes>
void load(const Word *memory, const Job job,
          hls::stream<Vector<T, kLanes>> (&per_engine)[kHeadPar]) {
#pragma HLS DATAFLOW
  hls::stream<BusBeat<Array>> beats("beats");
  hls::stream<Vector<typename Array::Lane, kLanes>> words("words");
#pragma HLS STREAM variable=beats depth=2
#pragma HLS STREAM variable=words depth=2
  read_turns<Array>(memory, job, beats);
  regroup_turns<Array>(beats, job, words);
  deal<Array>(words, job, per_engine);
}

template <typename Result, int kLanes>
void gather(hls::stream<Result> (&per_engine)[kHeadPar], const Job job,
            hls::stream<Vector<ArrayY::Lane, kLanes>> &out) {
gather_turn:
  for (Turn turn(job); !turn.done(); turn.next()) {
    const dse::Rows rows = ArrayY::rows(turn);
  gather_word:
    for (int left = rows.count * rows.words(kLanes); left; --left) {
#pragma HLS PIPELINE II=1
      const Result result = per_engine[turn.engine].read();
      Vector<ArrayY::Lane, kLanes> lanes;
    widen_lane:
      for (int i = 0; i < kLanes; ++i) {
        const ap_int<8 * kOutBytes> element = result[i / ArrayY::kParts];
        lanes[i] = element >> i % ArrayY::kParts * ArrayY::Lane::width;
      }
      out.write(lanes);
    }
  }
}

inline void write_turns(hls::stream<BusBeat<ArrayY>> &in, const Job job, Word *y) {
  Word ends[kRows];
write_turn:
  for (Turn turn(job); !turn.done(); turn.next()) dse::write_rows(in, ArrayY::rows(turn), ends, y);
}

// A Result has kElements elements.
template <int kElements, typename Result>
void store(hls::stream<Result> (&per_engine)[kHeadPar], const Job job, Word *y) {
#pragma HLS DATAFLOW
  hls::stream<Vector<ArrayY::Lane, kElements * ArrayY::kParts>> lanes("lanes");
  hls::stream<BusBeat<ArrayY>> beats("beats");
#pragma HLS STREAM variable=lanes depth=2
#pragma HLS STREAM variable=beats depth=2
  gather(per_engine, job, lanes);
  regroup_turns<ArrayY>(lanes, job, beats);
  write_turns(beats, job, y);
}

}  // namespace attention
