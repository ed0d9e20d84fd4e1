// The kernels of a chain. Each multiplies a tile of A by a tile of B, and adds the product to the
// sums that come down the cascade. kATile and kBTile say which tiles of its buffers are its own.
#pragma once

#include <adf.h>

#include "config.h"

using Sums = aie::accum<Sum, Mmul::size_C>;
using Input = adf::input_buffer<Operand>;
using Output = adf::output_async_buffer<Result>;  // written only in the last pass along K
using CascadeIn = input_cascade<Sum>;
using CascadeOut = output_cascade<Sum>;

// Where a call's sums start from, and where they go.
enum class Source { kZero, kCascade, kPartial };
enum class Sink { kCascade, kPartial, kOutput };

struct Ports {
  const Operand* __restrict a;
  const Operand* __restrict b;
  CascadeIn* from;
  CascadeOut* to;
  Output* c;
};

// The state that a kernel keeps from one pass along K to the next.
class Stage {
 protected:
  template <Source kSource, Sink kSink>
  void pass(const Ports& ports);

 private:
  unsigned passes_done_ = 0;
  Sums partial_[kPasses > 1 ? kTileM * kTileN / Mmul::size_C : 1];
};

template <unsigned kATile, unsigned kBTile>
class Single : public Stage {
 public:
  void run(Input& __restrict a, Input& __restrict b, Output& __restrict c);
  static void registerKernelClass() { REGISTER_FUNCTION(Single::run); }
};

template <unsigned kATile, unsigned kBTile>
class First : public Stage {
 public:
  void run(Input& __restrict a, Input& __restrict b, CascadeOut* to);
  static void registerKernelClass() { REGISTER_FUNCTION(First::run); }
};

template <unsigned kATile, unsigned kBTile>
class Middle : public Stage {
 public:
  void run(Input& __restrict a, Input& __restrict b, CascadeIn* from, CascadeOut* to);
  static void registerKernelClass() { REGISTER_FUNCTION(Middle::run); }
};

template <unsigned kATile, unsigned kBTile>
class Last : public Stage {
 public:
  void run(Input& __restrict a, Input& __restrict b, CascadeIn* from, Output& __restrict c);
  static void registerKernelClass() { REGISTER_FUNCTION(Last::run); }
};
