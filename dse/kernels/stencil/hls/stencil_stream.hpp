// The stencil between two AXI4-Stream video ports. The frame is one tile, on one engine.
#pragma once

#include "dse_axis.hpp"
#include "stencil_raster.hpp"

namespace stencil {

using InBeat = dse::Beat<kPar * kInBits, true>;
using OutBeat = dse::Beat<kPar * kOutPartBits, true>;
using OutWord = Vector<OutPart, kPar>;
using InPiece = Piece<InPart, kPar>;

constexpr int kRowBeats = ceil_div(X::kExtent, kPar);
constexpr int kFrameBeats = Z::kExtent * Y::kExtent * kRowBeats;
constexpr int kBlockBeats = kBlockRows * kRowBeats;
constexpr Pass kFrame = {{Z::kExtent, Y::kExtent, X::kExtent}, false};

// TUSER keeps frames in step: beats between frames are dropped, and a short frame is made up.
inline void receive(hls::stream<InBeat> &in, hls::stream<Loaded> (&out)[1]) {
  static Loaded cells;
  static bool early = false;  // `cells` opens the next frame
  int count = 0;
receive_beat:
  while (count < kFrameBeats) {
#pragma HLS PIPELINE II=1
    bool opens = early;
    if (!early) {
      const InBeat beat = in.read();
      const auto stored = dse::split<ap_uint<kInBits>>(beat.data);
    narrow:
      for (int lane = 0; lane < kPar; ++lane) cells[lane] = stored[lane];
      opens = beat.user;
    }
    early = opens && count > 0;
    if (opens || count > 0) {
      out[0].write(cells);
      ++count;
    }
  }
}

// Stores a block to wrap it round: the frame, a plane or a row, by the outermost periodic axis.
// Playing a block takes at least as many beats as it has, so the next one arrives meanwhile.
inline void replay(hls::stream<Loaded> (&in)[1], hls::stream<InPiece> (&out)[1]) {
  constexpr int kStored = max(kBlocks, 1) * kBlockBeats;
  static Loaded store[kStored];
#pragma HLS AGGREGATE variable=store compact=bit
  STENCIL_PRAGMA(HLS BIND_STORAGE variable=store type=ram_s2p impl=STENCIL_LINE_MEMORY)
first_block:
  for (int i = 0; i < kBlockBeats; ++i) {
#pragma HLS PIPELINE II=1
    store[i] = in[0].read();
  }
  const Tile tile(kFrame);
  int taken = kBlockBeats, slot = kBlockBeats % kStored;
replay_plane:
  for (int z = tile.start().z; z < tile.stop().z; ++z) {
  replay_line:
    for (int y = tile.start().y; y < tile.stop().y; ++y) {
      if (!tile.loads(z, y)) continue;
      const int row = wrapped<Z>(z, Z::kExtent) * Y::kExtent + wrapped<Y>(y, Y::kExtent);
      const int block = wraps<Z>() ? 0 : wraps<Y>() ? z : row;
      const int start = (row - (block & ~1) * kBlockRows) * kRowBeats;
      const int wanted = min((block + 2) * kBlockBeats, kFrameBeats);
    replay_run:
      for (Run<kPar> run(tile); run.exists(); run.next()) {
      replay_word:
        for (int word = 0; word < run.words(); ++word) {
#pragma HLS PIPELINE II=1
#pragma HLS LOOP_FLATTEN off
#pragma HLS DEPENDENCE variable=store type=inter dependent=false
          out[0].write(run.piece(word, store[start + run.first_word() + word]));
          if (taken < wanted) {
            store[slot] = in[0].read();
            slot = slot + 1 < kStored ? slot + 1 : 0;
            ++taken;
          }
        }
      }
    }
  }
  end_pass(out);
}

inline void load(hls::stream<InBeat> &in, hls::stream<Loaded> (&out)[1], std::false_type) {
  receive(in, out);
}

// With a periodic axis.
inline void load(hls::stream<InBeat> &in, hls::stream<Loaded> (&out)[1], std::true_type) {
#pragma HLS DATAFLOW
  hls::stream<Loaded> received[1];
  hls::stream<InPiece> pieces[1];
#pragma HLS STREAM variable=received depth=2
#pragma HLS STREAM variable=pieces depth=2
  receive(in, received);
  replay(received, pieces);
  splice(pieces, out);
}

inline void load(hls::stream<InBeat> &in, hls::stream<Loaded> (&out)[1]) {
  load(in, out, std::integral_constant<bool, (kBlocks > 0)>());
}

inline void send(hls::stream<OutWord> (&in)[1], hls::stream<OutBeat> &out) {
  const Place size = kFrame.result();
  const int beats = ceil_div(size.x, kPar);
  int column = 0;
send_beat:
  for (int i = 0; i < size.z * size.y * beats; ++i) {
#pragma HLS PIPELINE II=1
    const bool last = column + 1 == beats;
    out.write(dse::beat<OutBeat>(dse::join(in[0].read()), i == 0, last));
    column = last ? 0 : column + 1;
  }
}

// The frame's size is fixed, so the count of rows is not used. The processes form a line, so no
// depth can deadlock.
inline void engine(hls::stream<InBeat> &in, hls::stream<OutBeat> &out, int) {
#pragma HLS DATAFLOW
  hls::stream<Loaded> loaded[1];
  hls::stream<OutWord> words[1];
#pragma HLS STREAM variable=loaded depth=2
#pragma HLS STREAM variable=words depth=2
  load(in, loaded);
  compute(loaded, kFrame, words);
  send(words, out);
}

}  // namespace stencil
