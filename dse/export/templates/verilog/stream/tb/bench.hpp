// Sends the design a frame from memory, and stores the frame that comes back.
#pragma once

#include "common.hpp"
#include "dut.hpp"

class Bench {
 public:
  Bench() { dut_.reset(); }

  // Cycles run from the first beat in to the last beat out. Under stalls, the frame is sent twice
  // with no gap, and both results must agree.
  Outcome run(const Settings &settings, Bytes memory, bool stalls) {
    Frame in(settings, "in", kInBytes), out(settings, "out", kOutBytes);
    if (std::max(in.end(), out.end()) > memory.size()) fail("a frame lies outside memory.bin");
    const uint64_t frames = stalls ? 2 : 1, time_limit = frames * settings.at("time_limit");
    Outcome outcome;
    bool offered = false, held = false;
    stalls_.on = stalls;
    for (uint64_t &now = outcome.cycles; out.beat < frames * out.beats; ++now) {
      if (now > time_limit) fail("no end after ", time_limit, " cycles");
      offered = offered || (in.beat < frames * in.beats && stalls_.go());
      dut_.s_axis_tvalid = offered;
#if HAS_TUSER
      dut_.s_axis_tuser = in.first();
#endif
      dut_.s_axis_tlast = in.last();
      std::memcpy(dut_.s_axis_tdata.bytes(), &memory[in.address()], kInBytes);
      dut_.m_axis_tready = stalls_.go() && (!stalls || now % 512 < 448);  // long stalls too
      dut_.settle();
      if (offered && dut_.s_axis_tready) {
        offered = false;
        ++in.beat;
        outcome.reading.note(now);
      }
      if (held && !dut_.m_axis_tvalid) fail("TVALID fell before its beat was taken");
      held = dut_.m_axis_tvalid && !dut_.m_axis_tready;
      if (dut_.m_axis_tvalid && !held) {
        receive(out, &memory[out.address()]);
        outcome.writing.note(now);
      }
      dut_.clock_edge();
    }
    if (in.beat < frames * in.beats) fail("the output ended before the input");
    dut_.s_axis_tvalid = 0;
    dut_.m_axis_tready = 1;
    for (int i = 0; i < 16; ++i) {
      dut_.settle();
      if (dut_.m_axis_tvalid) fail("a beat follows the frame");
      dut_.clock_edge();
    }
    outcome.memory = std::move(memory);
    return outcome;
  }

 private:
  struct Frame {
    uint64_t base, row_beats, beats, beat_bytes, beat = 0;

    Frame(const Settings &settings, const std::string &name, uint64_t bytes)
        : base(settings.at(name + "_address")),
          row_beats(settings.at(name + "_beats")),
          beats(row_beats * settings.at(name + "_rows")),
          beat_bytes(bytes) {}
    uint64_t address() const { return base + beat % beats * beat_bytes; }
    uint64_t end() const { return base + beats * beat_bytes; }
    bool first() const { return beat % beats == 0; }
    bool last() const { return (beat + 1) % row_beats == 0; }
  };

  void receive(Frame &out, uint8_t *place) {
#if HAS_TUSER
    if (dut_.m_axis_tuser != out.first()) fail("TUSER is wrong in beat ", out.beat);
#endif
    if (dut_.m_axis_tlast != out.last()) fail("TLAST is wrong in beat ", out.beat);
    if (out.beat >= out.beats && std::memcmp(place, dut_.m_axis_tdata.bytes(), kOutBytes))
      fail("wrong output: the second frame differs from the first in beat ", out.beat % out.beats);
    std::memcpy(place, dut_.m_axis_tdata.bytes(), kOutBytes);
    ++out.beat;
  }

  Dut dut_;
  Stalls stalls_;
};
