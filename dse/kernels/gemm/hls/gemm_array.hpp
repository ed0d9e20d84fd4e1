// The systolic arrays. A call of `cycle` is one clock cycle: make it in a pipelined loop, which
// unrolls the loops here into PEs.
#pragma once

#include "dse_vector.hpp"

namespace gemm {

using dse::Vector;

// Delays lane i by i cycles or, to undo that, by kLanes - 1 - i.
template <typename T, int kLanes, bool kUndo = false>
class Skew {
 public:
  explicit Skew(const T &idle) {
#pragma HLS ARRAY_PARTITION variable=stages_ complete dim=0
  clear:
    for (int i = 0; i < kLanes; ++i) {
#pragma HLS UNROLL
      for (int stage = 0; stage < kLanes; ++stage) {
#pragma HLS UNROLL
        stages_[i][stage] = idle;
      }
    }
  }

  Vector<T, kLanes> cycle(const Vector<T, kLanes> &in) {
#pragma HLS INLINE
    Vector<T, kLanes> out;
  lane:
    for (int i = 0; i < kLanes; ++i) {
      const int delay = kUndo ? kLanes - 1 - i : i;
      for (int stage = kLanes - 1; stage > 0; --stage)
        if (stage <= delay) stages_[i][stage] = stages_[i][stage - 1];
      stages_[i][0] = in[i];
      out[i] = stages_[i][delay];
    }
    return out;
  }

 private:
  T stages_[kLanes][kLanes];
};

// One DSP, which multiplies an operand by kPack others. Those lie a product's width apart, and the
// products are parted before they are summed, so that no length of sum can mix them.
template <typename Shared, typename Packed, typename Sum, int kPack>
struct Multiplier {
  static constexpr int kShift = Shared::width + Packed::width;
  static constexpr bool kSigned = dse::is_signed<Shared>() || dse::is_signed<Packed>();
  using Pair = ap_int<(kPack - 1) * kShift + Packed::width + 1>;
  using Product = dse::Integer<kShift, kSigned>;
  using Sums = Vector<Sum, kPack>;

  static Pair pair(const Packed &low, const Packed &high) {
#pragma HLS INLINE
    return kPack == 1 ? Pair(low) : Pair((Pair(high) << kShift) + low);
  }

  template <int kLanes>
  static Vector<Pair, kLanes / kPack> pairs(const Vector<Packed, kLanes> &in) {
#pragma HLS INLINE
    Vector<Pair, kLanes / kPack> out;
  pack:
    for (int j = 0; j < kLanes / kPack; ++j) out[j] = pair(in[j * kPack], in[(j + 1) * kPack - 1]);
    return out;
  }

  static Sums add(Sums sums, const Shared &shared, const Pair &pair) {
#pragma HLS INLINE
    const ap_int<kPack * kShift> both = shared * pair;
#pragma HLS BIND_OP variable=both op=mul impl=dsp
    const Product low = both, high = both >> (kPack - 1) * kShift;
    sums[0] += low;
    if (kPack == 2) sums[kPack - 1] += high + ap_uint<1>(low < 0);  // which had borrowed one
    return sums;
  }

  template <int kColumns>
  static Vector<Sum, kColumns * kPack> flat(const Vector<Sums, kColumns> &in) {
#pragma HLS INLINE
    Vector<Sum, kColumns * kPack> out;
  unpack:
    for (int j = 0; j < kColumns * kPack; ++j) out[j] = in[j / kPack][j % kPack];
    return out;
  }
};

// Output-stationary: A moves right, B moves down, and each PE keeps its sums. A block's rows come
// out in order from kLatency cycles after its `last`. Two of those must be kRows cycles apart.
template <typename A, typename B, typename Sum, int kRows, int kCols, int kPack = 1>
class SumArray {
  using Dsp = Multiplier<A, B, Sum, kPack>;
  using Sums = typename Dsp::Sums;
  static constexpr int kColumns = kCols / kPack;

 public:
  static constexpr int kLatency = kColumns - 1;

  SumArray() : a_skew_(0), b_skew_(0), deskew_(Sums::filled(0)), last_(0) {
#pragma HLS ARRAY_PARTITION variable=pes_ complete dim=0
  clear:
    for (int i = 0; i < kRows * kColumns; ++i) {
#pragma HLS UNROLL
      pes_[i / kColumns][i % kColumns] = {0, 0, Sums::filled(0)};
    }
  }

  // True if `out` is a row of a block.
  bool cycle(const Vector<A, kRows> &a, const Vector<B, kCols> &b, bool last,
             Vector<Sum, kCols> &out) {
#pragma HLS INLINE
    const auto left = a_skew_.cycle(a);
    const auto top = b_skew_.cycle(Dsp::pairs(b));
    auto drained = Vector<Sums, kColumns>::filled(Sums::filled(0));
    last_ = last_ << 1 | int(last);
  row:
    for (int i = kRows - 1; i >= 0; --i) {
    column:
      for (int j = kColumns - 1; j >= 0; --j) {
        Pe &pe = pes_[i][j];
        pe.a = j ? pes_[i][j - 1].a : left[i];
        pe.b = i ? pes_[i - 1][j].b : top[j];
        pe.sums = Dsp::add(pe.sums, pe.a, pe.b);
        if (last_[i + j]) {
          drained[j] = pe.sums;
          pe.sums = Sums::filled(0);
        }
      }
    }
    out = Dsp::flat(deskew_.cycle(drained));
    return last_ >> kLatency != 0;
  }

 private:
  struct Pe {
    A a;
    typename Dsp::Pair b;
    Sums sums;
  };

  Skew<A, kRows> a_skew_;
  Skew<typename Dsp::Pair, kColumns> b_skew_;
  Skew<Sums, kColumns, true> deskew_;
  Pe pes_[kRows][kColumns];
  ap_uint<kRows + kColumns - 1> last_;  // a bit for each diagonal
};

// Each PE holds one operand, the other moves right, and sums move down. A PE takes its next held
// operand off its row's bus, or its column's, just as a block's `first` reaches it.
template <typename T, typename Sum, int kRows, int kColumns, int kPack, int kHop, bool kRowBuses>
class HeldArray {
 public:
  using Dsp = Multiplier<T, T, Sum, kPack>;
  using Sums = typename Dsp::Sums;
  using Buses = Vector<typename Dsp::Pair, kRowBuses ? kRows : kColumns>;

  HeldArray() : moving_skew_(0), bus_skew_(0), first_(0) {
#pragma HLS ARRAY_PARTITION variable=moving_ complete dim=0
#pragma HLS ARRAY_PARTITION variable=held_ complete dim=0
#pragma HLS ARRAY_PARTITION variable=sums_ complete dim=0
  }

  // Column j's sums follow their operands by kRows - 2 + (j + 1) * kHop cycles.
  Vector<Sums, kColumns> cycle(const Vector<T, kRows> &moving, const Buses &buses, bool first) {
#pragma HLS INLINE
    const auto left = moving_skew_.cycle(moving);
    const auto bus = bus_skew_.cycle(buses);
    Vector<Sums, kColumns> out;
    first_ = first_ << 1 | int(first);
  row:
    for (int i = kRows - 1; i >= 0; --i) {
    move:
      for (int t = kColumns * kHop - 1; t >= 0; --t)
        moving_[i][t] = t ? moving_[i][t - 1] : left[i];
    column:
      for (int j = 0; j < kColumns; ++j) {
        const int tap = (j + 1) * kHop - 1;
        if (first_[i + tap]) held_[i][j] = bus[kRowBuses ? i : j];
        sums_[i][j] = Dsp::add(i ? sums_[i - 1][j] : Sums::filled(0), moving_[i][tap], held_[i][j]);
        if (i == kRows - 1) out[j] = sums_[i][j];
      }
    }
    return out;
  }

 private:
  Skew<T, kRows> moving_skew_;
  Skew<typename Dsp::Pair, kRowBuses ? kRows : kColumns> bus_skew_;
  T moving_[kRows][kColumns * kHop];
  typename Dsp::Pair held_[kRows][kColumns];
  Sums sums_[kRows][kColumns];
  ap_uint<kRows + kColumns * kHop> first_;
};

// Weight-stationary: a row of A gives a word of C, kLatency cycles later.
template <typename T, typename Sum, int kRows, int kCols, int kPack>
class WeightArray {
  using Array = HeldArray<T, Sum, kRows, kCols / kPack, kPack, 1, false>;
  using Dsp = typename Array::Dsp;

 public:
  static constexpr int kLatency = kRows + kCols / kPack - 2;

  WeightArray() : deskew_(Dsp::Sums::filled(0)), age_(0) {}

  bool cycle(const Vector<T, kRows> &a, const Vector<T, kCols> &b, bool first,
             Vector<Sum, kCols> &out) {
#pragma HLS INLINE
    out = Dsp::flat(deskew_.cycle(array_.cycle(a, Dsp::pairs(b), first)));
    age_ = dse::min(age_ + 1, kLatency + 1);
    return age_ > kLatency;
  }

 private:
  Array array_;
  Skew<typename Dsp::Sums, kCols / kPack, true> deskew_;
  int age_;
};

// Input-stationary: each column gives a row of C, an element a cycle. The columns are at different
// lanes of their words, so each lane follows its own, and whole words come out for each in turn.
template <typename T, typename Sum, int kRows, int kCols, int kPack>
class InputArray {
  using Array = HeldArray<T, Sum, kRows, kCols / kPack, kPack, kPack, true>;
  using Dsp = typename Array::Dsp;
  static constexpr int kFirstSum = kRows + kPack - 2;

 public:
  static constexpr int kLatency = kFirstSum + kCols - 1;

  InputArray() : deskew_(0), age_(0), turn_((kCols - kFirstSum % kCols) % kCols) {}

  bool cycle(const Vector<T, kRows> &a, const Vector<T, kRows> &b, bool first,
             Vector<Sum, kCols> &out) {
#pragma HLS INLINE
    typename Array::Buses pairs;
  pair_rows:
    for (int i = 0; i < kRows; ++i) pairs[i] = Dsp::pair(kPack == 2 ? earlier_a_[i] : a[i], a[i]);
    const auto sums = Dsp::flat(array_.cycle(b, pairs, first));
    Vector<Sum, kCols> picked;
  rotate:
    for (int lane = 0; lane < kCols; ++lane) {
      const int j = turn_ < lane ? turn_ + kCols - lane : turn_ - lane;
      picked[lane] = j % kPack ? earlier_sums_[j] : sums[j];
    }
    out = deskew_.cycle(picked);
    earlier_a_ = a;
    earlier_sums_ = sums;
    turn_ = turn_ == kCols - 1 ? 0 : turn_ + 1;
    age_ = dse::min(age_ + 1, kLatency + 1);
    return age_ > kLatency;
  }

 private:
  Array array_;
  Skew<Sum, kCols, true> deskew_;
  Vector<T, kRows> earlier_a_;
  Vector<Sum, kCols> earlier_sums_;
  int age_, turn_;
};

}  // namespace gemm
