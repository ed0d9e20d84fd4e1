// Rows of powers in, and rows of probabilities out, a beat a cycle.
//
//   none    weights -----------------------------> sum buffer ------------> probabilities
//   max     peak -> peak buffer -> weights ------> sum buffer ------------> probabilities
//   online  running peak -> weights, only summed;  sum buffer -> weights -> probabilities
//
// The pipelines are flushable, so a row comes out whether or not another follows it.
#pragma once

#include <hls_stream.h>

#include "softmax_summaries.hpp"

namespace softmax {

template <typename T>
struct Beat : Lanes<T> {
  bool last;  // of its row
};
template <typename T>
using Beats = hls::stream<Beat<T>>;

// Makes powers of rows of `length` values. `convert` is told which lanes lie within the row.
template <typename T, typename Convert>
void to_powers(hls::stream<Lanes<T>> &in, int rows, int length, const Convert convert,
               Beats<Power> &out) {
  int left = length;
power_beat:
  while (rows) {
#pragma HLS PIPELINE II=1 style=flp
    const Lanes<T> values = in.read();
    Beat<Power> beat;
  power_lane:
    for (int i = 0; i < kLanes; ++i) beat[i] = convert(values[i], i < left);
    beat.last = left <= kLanes;
    out.write(beat);
    left = beat.last ? length : left - kLanes;
    rows -= beat.last;
  }
}

template <typename T>
void duplicate(Beats<T> &in, int rows, Beats<T> &one, Beats<T> &other) {
duplicate_beat:
  while (rows) {
#pragma HLS PIPELINE II=1 style=flp
    const Beat<T> beat = in.read();
    one.write(beat);
    other.write(beat);
    rows -= beat.last;
  }
}

template <typename Summary, typename T>
void summarise(Beats<T> &in, int rows, hls::stream<typename Summary::Note> &notes) {
  Summary summary;
  bool first = true;
summarise_beat:
  while (rows) {
#pragma HLS PIPELINE II=1 style=flp
    const Beat<T> beat = in.read();
    summary.add(beat, first);
    if (beat.last) notes.write(summary.note());
    first = beat.last;
    rows -= beat.last;
  }
}

template <typename Note, typename T, typename Result>
Beat<Result> applied(const Note &note, const Beat<T> &beat) {
#pragma HLS INLINE
  Beat<Result> made;
apply_lane:
  for (int i = 0; i < kLanes; ++i) made[i] = note.apply(beat[i]);
  made.last = beat.last;
  return made;
}

template <typename Note, typename T, typename Result>
void apply_notes(Beats<T> &in, hls::stream<Note> &notes, int rows, Beats<Result> &out) {
  Note note;
  bool first = true;
apply_beat:
  while (rows) {
#pragma HLS PIPELINE II=1 style=flp
    if (first) note = notes.read();
    const Beat<T> beat = in.read();
    out.write(applied<Note, T, Result>(note, beat));
    first = beat.last;
    rows -= beat.last;
  }
}

// Each row waits in `buffer` until its note is known.
//
// The note needs the row's last beat, so a buffer of less than a row deadlocks. One of a row cannot,
// however long Vitis makes the summary's pipeline: that is a process of its own, and flushes while
// the buffer is full. The rest of the depth, and that of `notes`, only let rows follow with no gap.
template <typename Summary, int kBufferBeats, int kBufferRows, typename T, typename Result>
void two_passes(Beats<T> &in, int rows, Beats<Result> &out) {
#pragma HLS DATAFLOW
  hls::stream<Beat<T>> buffer("buffer");
  hls::stream<Beat<T>> copies("copies");
  hls::stream<typename Summary::Note> notes("notes");
#pragma HLS STREAM variable=buffer depth=kBufferBeats
#pragma HLS STREAM variable=copies depth=2
#pragma HLS STREAM variable=notes depth=kBufferRows
  duplicate(in, rows, buffer, copies);
  summarise<Summary>(copies, rows, notes);
  apply_notes(buffer, notes, rows, out);
}

static_assert(kPeakBeats >= kBeats && kSumBeats >= kBeats, "a buffer must hold a whole row");

inline void weigh_without_peak(Beats<Power> &in, int rows, Beats<Weight> &out) {
weigh_beat:
  while (rows) {
#pragma HLS PIPELINE II=1 style=flp
    const Beat<Power> beat = in.read();
    out.write(applied<Peak::Note, Power, Weight>({0}, beat));
    rows -= beat.last;
  }
}

template <int kHow = kNormalize>
void core(Beats<Power> &in, int rows, Beats<Probability> &out);

template <>
inline void core<kNone>(Beats<Power> &in, int rows, Beats<Probability> &out) {
#pragma HLS DATAFLOW
  hls::stream<Beat<Weight>> weights("weights");
#pragma HLS STREAM variable=weights depth=2
  weigh_without_peak(in, rows, weights);
  two_passes<Sum, kSumBeats, kSumRows>(weights, rows, out);
}

template <>
inline void core<kMax>(Beats<Power> &in, int rows, Beats<Probability> &out) {
#pragma HLS DATAFLOW
  hls::stream<Beat<Weight>> weights("weights");
#pragma HLS STREAM variable=weights depth=2
  two_passes<Peak, kPeakBeats, kPeakRows>(in, rows, weights);
  two_passes<Sum, kSumBeats, kSumRows>(weights, rows, out);
}

template <>
inline void core<kOnline>(Beats<Power> &in, int rows, Beats<Probability> &out) {
  two_passes<OnlineSum, kSumBeats, kSumRows>(in, rows, out);
}

}  // namespace softmax
