// AXI4-Stream beats. TLAST ends a row, and TUSER, where there is one, starts a frame.
#pragma once

#include <ap_int.h>

#if __has_include(<ap_axi_sdata.h>)
#include <ap_axi_sdata.h>
#else
// For a C simulation without Vitis.
template <int kData, int kUser, int kId, int kDest>
struct ap_axiu {
  ap_uint<kData> data;
  ap_uint<kData / 8> keep, strb;
  ap_uint<1> user, last;
};
#endif

namespace dse {

template <int kBits, bool kFramed>
using Beat = ap_axiu<kBits, kFramed, 0, 0>;

template <int kBits>
void mark_first(Beat<kBits, true> &beat, bool first) { beat.user = first; }
template <int kBits>
void mark_first(Beat<kBits, false> &, bool) {}

template <typename Made>
Made beat(const decltype(Made::data) &data, bool first, bool last) {
#pragma HLS INLINE
  Made made;
  made.data = data;
  made.keep = made.strb = -1;
  made.last = last;
  mark_first(made, first);
  return made;
}

}  // namespace dse
