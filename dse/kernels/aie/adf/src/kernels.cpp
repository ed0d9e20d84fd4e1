#include "kernels.h"

#include <aie_api/aie_adf.hpp>

namespace {

// A tile, in the mmul's blocks.
constexpr unsigned kBlocksM = kTileM / Mmul::M;
constexpr unsigned kBlocksK = kTileK / Mmul::K;
constexpr unsigned kBlocksN = kTileN / Mmul::N;

static_assert(kTileM % (Mmul::M * kGroupM) == 0, "groups must divide a tile along M");
static_assert(kTileN % (Mmul::N * kGroupN) == 0, "groups must divide a tile along N");
static_assert(kTileK % Mmul::K == 0, "blocks must divide a tile along K");

using Group = Mmul[kGroupM][kGroupN];

// One step along K. Each block that is loaded serves a whole row or column of the group.
template <bool kFresh>
inline __attribute__((always_inline)) void step(Group& sums, const Operand* __restrict a,
                                                const Operand* __restrict b) {
  aie::vector<Operand, Mmul::size_B> column[kGroupN];
#pragma unroll
  for (unsigned j = 0; j < kGroupN; ++j) {
    column[j] = aie::load_v<Mmul::size_B>(b + j * kBlocksK * Mmul::size_B);
  }
#pragma unroll
  for (unsigned i = 0; i < kGroupM; ++i) {
    const auto row = aie::load_v<Mmul::size_A>(a + i * kBlocksK * Mmul::size_A);
#pragma unroll
    for (unsigned j = 0; j < kGroupN; ++j) {
      if constexpr (kFresh) {
        sums[i][j].mul(row, column[j]);
      } else {
        sums[i][j].mac(row, column[j]);
      }
    }
  }
}

template <Source kSource, Sink kSink>
void multiply(const Ports& ports, Sums* partial) {
  Result* __restrict c = nullptr;
  if constexpr (kSink == Sink::kOutput) {
    // Left alone, a core drops the high bits of a result that does not fit.
    aie::set_saturation(kSaturation);
    aie::set_rounding(kRounding);
    ports.c->acquire();
    c = ports.c->data();
  }
  for (unsigned m = 0; m < kBlocksM; m += kGroupM) {
    for (unsigned n = 0; n < kBlocksN; n += kGroupN) chess_prepare_for_pipelining {
      Group sums;
#pragma unroll
      for (unsigned block = 0; block < kGroupM * kGroupN; ++block) {
        const unsigned i = block / kGroupN, j = block % kGroupN;
        if constexpr (kSource == Source::kCascade) {
          sums[i][j] = Mmul(readincr_v<Mmul::size_C>(ports.from));
        } else if constexpr (kSource == Source::kPartial) {
          sums[i][j] = Mmul(partial[(m + i) * kBlocksN + n + j]);
        }
      }

      const Operand* a = ports.a + m * kBlocksK * Mmul::size_A;
      const Operand* b = ports.b + n * kBlocksK * Mmul::size_B;
      step<kSource == Source::kZero>(sums, a, b);
      for (unsigned k = 1; k < kBlocksK; ++k) chess_prepare_for_pipelining {
        step<false>(sums, a + k * Mmul::size_A, b + k * Mmul::size_B);
      }

#pragma unroll
      for (unsigned block = 0; block < kGroupM * kGroupN; ++block) {
        const unsigned i = block / kGroupN, j = block % kGroupN;
        const unsigned at = (m + i) * kBlocksN + n + j;
        if constexpr (kSink == Sink::kCascade) {
          writeincr(ports.to, sums[i][j].to_accum());
        } else if constexpr (kSink == Sink::kPartial) {
          partial[at] = sums[i][j].to_accum();
        } else {
          aie::store_v(c + at * Mmul::size_C, sums[i][j].template to_vector<Result>(kShift));
        }
      }
    }
  }
  if constexpr (kSink == Sink::kOutput) ports.c->release();
}

template <unsigned kATile, unsigned kBTile>
Ports ports_of(Input& a, Input& b, CascadeIn* from, CascadeOut* to, Output* c) {
  return {a.data() + kATile * kTileM * kTileK, b.data() + kBTile * kTileK * kTileN, from, to, c};
}

}  // namespace

// The cascade is read in the first pass and written in the last, so that no two accumulators are
// ever added: the first generation of cores cannot do that.
template <Source kSource, Sink kSink>
void Stage::pass(const Ports& ports) {
  if constexpr (kPasses == 1) {
    multiply<kSource, kSink>(ports, partial_);
  } else if (++passes_done_ == 1) {
    multiply<kSource, Sink::kPartial>(ports, partial_);
  } else if (passes_done_ < kPasses) {
    multiply<Source::kPartial, Sink::kPartial>(ports, partial_);
  } else {
    multiply<Source::kPartial, kSink>(ports, partial_);
    passes_done_ = 0;
  }
}

template <unsigned kATile, unsigned kBTile>
void Single<kATile, kBTile>::run(Input& __restrict a, Input& __restrict b, Output& __restrict c) {
  pass<Source::kZero, Sink::kOutput>(ports_of<kATile, kBTile>(a, b, nullptr, nullptr, &c));
}

template <unsigned kATile, unsigned kBTile>
void First<kATile, kBTile>::run(Input& __restrict a, Input& __restrict b, CascadeOut* to) {
  pass<Source::kZero, Sink::kCascade>(ports_of<kATile, kBTile>(a, b, nullptr, to, nullptr));
}

template <unsigned kATile, unsigned kBTile>
void Middle<kATile, kBTile>::run(Input& __restrict a, Input& __restrict b, CascadeIn* from,
                                 CascadeOut* to) {
  pass<Source::kCascade, Sink::kCascade>(ports_of<kATile, kBTile>(a, b, from, to, nullptr));
}

template <unsigned kATile, unsigned kBTile>
void Last<kATile, kBTile>::run(Input& __restrict a, Input& __restrict b, CascadeIn* from,
                               Output& __restrict c) {
  pass<Source::kCascade, Sink::kOutput>(ports_of<kATile, kBTile>(a, b, from, nullptr, &c));
}
