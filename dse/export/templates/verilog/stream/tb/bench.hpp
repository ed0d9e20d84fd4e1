// Sends the design a frame from memory, and stores the frame that comes back.
#pragma once

#include "common.hpp"
#include "dut.hpp"

class Bench {
 public:
  Bench() { reset(); }

  // Cycles run from the first beat in to the last beat out. Under stalls, the frame is sent twice
  // with no gap, and both results must agree. A reset cuts a long second frame short.
  Outcome run(const Settings &settings, Bytes memory, bool stalls) {
    Frame in(settings, "in", kInBytes, memory), out(settings, "out", kOutBytes, memory);
    time_limit_ = settings.at("time_limit") * (stalls ? 4 : 1);
    Outcome outcome;
    if (stalls && HAS_TUSER && in.beats > 1 && in.beats < kRoughCycles) damage(in, out, outcome);
    in.frames += stalls;
    const uint64_t wanted = out.frames * out.beats + stalls * std::min(out.beats, kRoughCycles);
    while (out.beat < wanted) cycle(in, out, stalls, outcome);
    if (wanted % out.beats) {
      reset();
    } else {
      if (in.left()) fail("the output ended before the input");
      for (Outcome idle; idle.cycles < 16;) cycle(in, out, false, idle);
      if (out.beat > wanted) fail("a beat follows the frame");
    }
    outcome.memory = std::move(memory);
    return outcome;
  }

  // Resets the design in the middle of a frame.
  void disturb(const Settings &settings, Bytes memory) {
    Frame in(settings, "in", kInBytes, memory), out(settings, "out", kOutBytes, memory);
    time_limit_ = settings.at("time_limit");
    const uint64_t cycles = noise() % std::min(settings.at("cycles"), kRoughCycles);
    for (Outcome outcome; outcome.cycles < cycles;) cycle(in, out, false, outcome);
    reset();
  }

 private:
  struct Frame {
    uint64_t row_beats, beats, beat_bytes, beat = 0, frames = 1;
    uint8_t *start;

    Frame(const Settings &settings, const std::string &name, uint64_t bytes, Bytes &memory)
        : row_beats(settings.at(name + "_beats")),
          beats(row_beats * settings.at(name + "_rows")),
          beat_bytes(bytes) {
      const uint64_t address = settings.at(name + "_address");
      if (address + beats * bytes > memory.size()) fail("a frame lies outside memory.bin");
      start = &memory[address];
    }
    uint8_t *data() const { return start + beat % beats * beat_bytes; }
    bool left() const { return beat < frames * beats; }
    bool first() const { return beat % beats == 0; }
    bool last() const { return (beat + 1) % row_beats == 0; }
  };

  void reset() {
    offered_ = false;
    output_ = {};
    dut_.s_axis_tvalid = 0;
    dut_.reset();
  }

  // Sends a frame with no start, which gives nothing, and one with no end, which gives a frame.
  void damage(Frame &in, Frame &out, Outcome &outcome) {
    ++out.frames;
    for (in.beat = 1; in.left();) cycle(in, out, true, outcome);
    const uint64_t cut = 1 + noise() % (in.beats - 1);
    for (in.beat = 0; in.beat < cut;) cycle(in, out, true, outcome);
    in.beat = 0;
  }

  void cycle(Frame &in, Frame &out, bool stalls, Outcome &outcome) {
    const uint64_t now = outcome.cycles++;
    if (now > time_limit_) fail("no end after ", time_limit_, " cycles");
    offered_ = ((!stalls || source_.go(now)) && in.left()) || offered_;
    offer(in);
    dut_.m_axis_tready = !stalls || sink_.go(now);
    dut_.settle();
    if (offered_ && dut_.s_axis_tready) {
      offered_ = false;
      ++in.beat;
      outcome.reading.note(now);
    }
    output_.check("m_axis", dut_.m_axis_tvalid, dut_.m_axis_tready, dut_.m_axis_tdata);
    if (dut_.m_axis_tvalid && dut_.m_axis_tready) {
      receive(out);
      outcome.writing.note(now);
    }
    dut_.clock_edge();
  }

  // What is not valid may be anything.
  void offer(const Frame &in) {
    dut_.s_axis_tvalid = offered_;
#if HAS_TUSER
    dut_.s_axis_tuser = offered_ ? in.first() : noise() % 2;
#endif
    dut_.s_axis_tlast = offered_ ? in.last() : noise() % 2;
    if (offered_) std::memcpy(dut_.s_axis_tdata.bytes(), in.data(), kInBytes);
    else std::memset(dut_.s_axis_tdata.bytes(), noise(), kInBytes);
  }

  void receive(Frame &out) {
#if HAS_TUSER
    if (dut_.m_axis_tuser != out.first()) fail("TUSER is wrong in beat ", out.beat);
#endif
    if (dut_.m_axis_tlast != out.last()) fail("TLAST is wrong in beat ", out.beat);
    if (!out.left() && std::memcmp(out.data(), dut_.m_axis_tdata.bytes(), kOutBytes))
      fail("wrong output: the second frame differs from the first in beat ", out.beat % out.beats);
    std::memcpy(out.data(), dut_.m_axis_tdata.bytes(), kOutBytes);
    ++out.beat;
  }

  Dut dut_;
  Stalls source_, sink_;
  Offer output_;
  uint64_t time_limit_ = 0;
  bool offered_ = false;
};
