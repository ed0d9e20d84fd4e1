// Moving rows between memory and streams of any width.
#pragma once

#include <hls_stream.h>

#include "dse_vector.hpp"

namespace dse {

// Rows in memory, `stride` words apart. Each is `length` lanes long, and starts `offset` lanes
// into its first word.
struct Rows {
  ap_uint<40> first_word;
  int stride, count, offset, length;

  int words(int word_lanes) const { return ceil_div(offset + length, word_lanes); }
};

// One burst for each row.
template <typename Lane, int kBits>
void read_rows(const ap_uint<kBits> *memory, const Rows &rows,
               hls::stream<Vector<Lane, kBits / Lane::width>> &out) {
  const int words = rows.words(kBits / Lane::width);
read_row:
  for (int row = 0; row < rows.count; ++row) {
    const ap_uint<40> start = rows.first_word + ap_uint<24>(row) * rows.stride;
  read_word:
    for (int word = 0; word < words; ++word) {
#pragma HLS PIPELINE II=1
      out.write(split<Lane>(memory[start + word]));
    }
  }
}

// Writes whole words, whose lanes outside the row are zero. A row that starts mid-word must carry
// on from the one that was written before it, whose last word `ends` has kept.
template <typename Lane, int kLanes, int kMostRows>
void write_rows(hls::stream<Vector<Lane, kLanes>> &in, const Rows &rows,
                ap_uint<kLanes * Lane::width> (&ends)[kMostRows],
                ap_uint<kLanes * Lane::width> *memory) {
  const int words = rows.words(kLanes);
write_row:
  for (int row = 0; row < rows.count; ++row) {
    const ap_uint<40> start = rows.first_word + ap_uint<24>(row) * rows.stride;
    ap_uint<kLanes * Lane::width> value = 0;
    if (rows.offset) value = ends[row];
  write_word:
    for (int word = 0; word < words; ++word) {
#pragma HLS PIPELINE II=1
      if (word) value = 0;
      value |= join(in.read());
      memory[start + word] = value;
    }
    ends[row] = value;
  }
}

// Keeps the first `fill` lanes. Then come `count` of the beat's from `first` on, and then zeros.
template <typename Lane, int kHeld, int kIn>
void append(Vector<Lane, kHeld> &held, int fill, const Vector<Lane, kIn> &beat, int first,
            int count) {
#pragma HLS INLINE
append_lanes:
  for (int i = 0; i < kHeld; ++i)
    if (i >= fill) held[i] = i < fill + count ? beat[i - fill + first] : Lane(0);
}

// Takes the first kOut lanes, and moves the rest down.
template <int kOut, typename Lane, int kHeld>
Vector<Lane, kOut> shift_out(Vector<Lane, kHeld> &held) {
#pragma HLS INLINE
  Vector<Lane, kOut> beat;
shift_lanes:
  for (int i = 0; i < kHeld; ++i) {
    if (i < kOut) beat[i] = held[i];
    held[i] = i + kOut < kHeld ? held[i + kOut] : Lane(0);
  }
  return beat;
}

// Regroups `count` rows of `length` lanes, taking and giving up to a beat a cycle. A row starts
// `skip` lanes into its first input beat, and `lead` lanes into its first output beat. Output lanes
// outside it are zero.
template <typename Lane, int kIn, int kOut>
void regroup_rows(hls::stream<Vector<Lane, kIn>> &in, int count, int length, int skip, int lead,
                  hls::stream<Vector<Lane, kOut>> &out) {
  constexpr int kHeld = kIn + kOut - 1;
  Vector<Lane, kHeld> held = Vector<Lane, kHeld>::filled(0);
#pragma HLS ARRAY_PARTITION variable=held.lanes complete
  int left = length, first = skip, fill = lead;
regroup:
  while (count) {
#pragma HLS PIPELINE II=1
    if (left && fill < kOut) {
      const int taken = min(kIn - first, left);
      append(held, fill, in.read(), first, taken);
      fill += taken;
      left -= taken;
      first = 0;
    }
    if (fill >= kOut || !left) {
      out.write(shift_out<kOut>(held));
      fill -= kOut;
      if (!left && fill <= 0) {
        --count;
        left = length;
        first = skip;
        fill = lead;
      }
    }
  }
}

}  // namespace dse
