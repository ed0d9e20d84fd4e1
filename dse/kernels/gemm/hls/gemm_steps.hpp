// The order of the work, which each process follows for itself.
#pragma once

#include "config.hpp"
#include "dse_movers.hpp"

namespace gemm {

enum Dataflow { kOutputStationary, kWeightStationary, kInputStationary };
constexpr bool kOs = kDataflow == kOutputStationary, kWs = kDataflow == kWeightStationary;
constexpr bool kIs = kDataflow == kInputStationary;

struct Sizes {
  int m, k, n, tile_m, tile_k, tile_n;
};

// A tile of A times a tile of B. K goes fastest, then N, then M.
struct Step {
  Sizes all;
  int m0, k0, n0;

  explicit Step(const Sizes &sizes) : all(sizes), m0(0), k0(0), n0(0) {}
  int m() const { return dse::min(all.tile_m, all.m - m0); }
  int k() const { return dse::min(all.tile_k, all.k - k0); }
  int n() const { return dse::min(all.tile_n, all.n - n0); }
  bool done() const { return m0 >= all.m; }
  bool last_k() const { return k0 + all.tile_k >= all.k; }
  bool last() const { return last_k() && n0 + n() == all.n && m0 + m() == all.m; }
  // A tile that the step before holds is not read again.
  bool new_a() const { return all.k > all.tile_k || n0 == 0; }
  bool new_b() const { return all.k > all.tile_k || all.n > all.tile_n || m0 == 0; }

  void next_tile() {
    k0 = 0;
    n0 += all.tile_n;
    if (n0 < all.n) return;
    n0 = 0;
    m0 += all.tile_m;
  }

  void next() {
    if (last_k()) next_tile();
    else k0 += all.tile_k;
  }

  // The cycles of a block. A word of C's buffer must rest four cycles between additions.
  int period() const {
    if (kOs) return dse::max(k(), kRows);
    return kWs ? dse::max(m(), dse::max(kRows, 4)) : dse::round_up(dse::max(n(), 4), kCols);
  }
};

// Each cycle of each block of a step. Blocks are counted as (outer, inner): along M and N for an
// output-stationary array, and otherwise along the held operand's other axis, and K.
struct Cursor {
  int outers, inners, period, outer, inner, age;

  Cursor(const Step &step, int cycles)
      : outers(dse::ceil_div(kWs ? step.n() : step.m(), kOs ? kRows : kCols)),
        inners(kOs ? dse::ceil_div(step.n(), kCols) : dse::ceil_div(step.k(), kRows)),
        period(cycles), outer(0), inner(0), age(0) {}
  bool done() const { return outer == outers; }
  bool ends_block() const { return age == period - 1; }
  bool last() const { return ends_block() && inner == inners - 1 && outer == outers - 1; }

  void next() {
    if (++age < period) return;
    age = 0;
    if (++inner < inners) return;
    inner = 0;
    ++outer;
  }
};

// Where a tile lies in a matrix that is `width` lanes wide, with rows padded to whole words.
template <int kLaneBits>
dse::Rows tile_rows(int width, int row, int rows, int lane, int lanes) {
  constexpr int kWordLanes = kBusBits / kLaneBits;
  const int stride = dse::ceil_div(width, kWordLanes);
  return {ap_uint<24>(row) * stride + lane / kWordLanes, stride, rows, lane % kWordLanes, lanes};
}

}  // namespace gemm
