// What a first pass learns about a row. Each takes a beat a cycle, and then gives a note, which a
// second pass applies to every value of that row.
#pragma once

#include "dse_vector.hpp"
#include "softmax_config.hpp"
#include "softmax_units.hpp"

namespace softmax {

enum Normalizer { kNone, kMax, kOnline };

using Power = ap_int<kPowerBits>;
using Weight = dse::Integer<kWeightBits, kSigned>;
using Total = dse::Integer<kTotalBits, kSigned>;
using Inverse = dse::Integer<kInverseBits, kSigned>;
using Probability = dse::Integer<kOutBits, kSigned>;

template <typename T>
using Lanes = dse::Vector<T, kLanes>;

// The largest power so far. Online, it is rounded up so that it rises by whole numbers.
class Peak {
 public:
  struct Note {
    Power peak;

    Weight apply(const Power &power) const { return to_weight(power, peak); }
  };

  void add(Lanes<Power> powers, bool first) {
#pragma HLS INLINE
    constexpr int kRounding = kNormalize == kOnline ? (1 << kPowerFrac) - 1 : 0;
  tree_level:
    for (int step = 1; step < kLanes; step *= 2) {
    tree_node:
      for (int i = 0; i < kLanes; ++i)
        if (i % (2 * step) == step && powers[i] > powers[i - step]) powers[i - step] = powers[i];
    }
    if (first || powers[0] > peak_) peak_ = powers[0] | kRounding;
  }

  Note note() const { return {peak_}; }

 private:
  Power peak_ = 0;
};

// The weights so far, in kPartialSums accumulators that take the beats in turn.
class Sum {
 public:
  struct Note {
    Inverse inverse;

    Probability apply(const Weight &weight) const { return to_probability(weight, inverse); }
  };

  Sum() {
#pragma HLS ARRAY_PARTITION variable=sums_ complete
  }

  // The earlier sums are shifted down by `rise`.
  void add(const Lanes<Weight> &weights, bool first, ap_uint<6> rise = 0) {
#pragma HLS INLINE
    Total beat_sum = 0;
  add_lane:
    for (int i = 0; i < kLanes; ++i) beat_sum += weights[i];
    turn_ = first || turn_ == kPartialSums - 1 ? 0 : turn_ + 1;
  accumulate:
    for (int i = 0; i < kPartialSums; ++i)
      sums_[i] = (first ? Total(0) : Total(sums_[i] >> rise)) + (i == turn_ ? beat_sum : Total(0));
  }

  Note note() const {
#pragma HLS INLINE
    Total total = 0;
  fold:
    for (int i = 0; i < kPartialSums; ++i) total += sums_[i];
    return {to_inverse(total)};
  }

 private:
  Total sums_[kPartialSums];
  int turn_ = 0;
};

// Both at once: weights are taken against the running peak, and the sums follow it as it rises.
class OnlineSum {
 public:
  struct Note {
    Peak::Note peak;
    Sum::Note sum;

    Probability apply(const Power &power) const { return sum.apply(peak.apply(power)); }
  };

  void add(const Lanes<Power> &powers, bool first) {
#pragma HLS INLINE
    const Peak::Note before = peak_.note();
    peak_.add(powers, first);
    const Peak::Note now = peak_.note();
    Lanes<Weight> weights;
  weigh_lane:
    for (int i = 0; i < kLanes; ++i) weights[i] = now.apply(powers[i]);
    sum_.add(weights, first, dse::min((now.peak - before.peak) >> kPowerFrac, 63));
  }

  Note note() const { return {peak_.note(), sum_.note()}; }

 private:
  Peak peak_;
  Sum sum_;
};

}  // namespace softmax
