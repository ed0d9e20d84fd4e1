// Runs the design as a driver does, and holds its registers to README.md.
#pragma once

#include "host.hpp"

class Bench : Host {
 public:
  Bench() { reset(); }

  // Cycles run from the start to the last write's response. Under stalls, the data lies across
  // pages high in memory, and reads and writes report errors in turn.
  Outcome run(const Settings &settings, Bytes bytes, bool stalls) {
    const uint32_t errors = stalls ? ++stalled_runs_ % 3 : 0;
    prepare(settings, std::move(bytes), stalls);
    memory.awaits_data = stalls && stalled_runs_ % 2;
    memory.read_response = errors & kReadFailed ? 2 : 0;
    memory.write_response = errors & kWriteFailed ? 2 : 0;
    write(kGie, 1);
    write(kIer, 1);
    write(kCtrl, kStart);
    wait_for(dut.irq);
    finish_cycle();
    if (!memory.quiet()) fail("done was raised with transfers under way");
    if (const uint32_t status = read(kStatus); status != errors) fail("the status register is ", status);
    expect(kCtrl, kDone | kIdle | kIrq, "after a run");
    expect(kCycles, memory.last_response, "after a run");
    write(kIsr, 1);
    expect(kCtrl, kIdle, "once done has been read");
    if (!memory.quiet()) fail("a transfer follows the run");
    memory.now = 0;
    return {std::move(memory.bytes), memory.last_response, memory.words_moved * kBusBytes,
            memory.reading, memory.writing};
  }

  // Resets the design in the middle of a run. Before the first case, it tries the registers.
  void disturb(const Settings &settings, const Bytes &bytes) {
    if (!tried_registers_) {
      tried_registers_ = true;
      check_registers(settings);
      check_limits(settings);
    }
    prepare(settings, bytes, false);
    write(kCtrl, kStart);
    wait(noise() % std::min(settings.at("cycles"), kRoughCycles));
    reset();
  }

 private:
  static constexpr uint64_t kHighBase = (1ull << (kAddressBits - 1)) - 2 * kBusBytes;

  void prepare(const Settings &settings, Bytes bytes, bool stalls) {
    time_limit = settings.at("time_limit") * (stalls ? 4 : 1);
    memory.latency = settings.at("latency");
    memory.rate = settings.at("rate");
    memory.stalls = stalls;
    memory.base = stalls ? kHighBase : 0;
    memory.bytes = std::move(bytes);
    for (const auto &[key, value] : settings)
      if (key.rfind("0x", 0) == 0) write(std::stoul(key, nullptr, 16), value);
    if (stalls)
      for (const uint32_t offset : kPointers) write_pointer(offset, read_pointer(offset) + kHighBase);
  }

  uint64_t read_pointer(uint32_t offset) { return read(offset) | uint64_t(read(offset + 4)) << 32; }

  void write_pointer(uint32_t offset, uint64_t address) {
    write(offset, address);
    write(offset + 4, address >> 32);
  }

  // Its runs are refused, and so end at once.
  void check_registers(const Settings &settings) {
    time_limit = settings.at("time_limit");
    memory.stalls = true;
    expect(kCtrl, kIdle, "after reset");
    for (const Register zero : {kGie, kIer, kIsr, kStatus, kCycles}) expect(zero, 0, "after reset");
    for (const Argument &argument : kArguments) expect(argument.offset, argument.initial, "after reset");
    write(kPointers[0], 0x12345679, 0b0101);
    expect(kPointers[0], 0x00340079, "after a write of two bytes");
    write(kCtrl, kStart, 0b1110);
    write(kCtrl, 0);
    wait(8);
    expect(kCtrl, kIdle, "before a start");
    for (const uint32_t enabled : {0, 2}) {
      write(kIer, enabled);
      write(kCtrl, kStart);
      wait(8);
      expect(kIsr, enabled, "after a refused run");
      expect(kCtrl, kDone | kIdle, "with GIE clear");
    }
    write(kGie, 1);
    write(kCtrl, kStart | kAutoRestart);
    wait(8);
    if ((read(kCtrl) & ~kDone) != (kStart | kAutoRestart | kIrq)) fail("auto_restart does not restart");
    write(kCtrl, 0);
    wait(8);
    expect(kCtrl, kDone | kIdle | kIrq, "once auto_restart is clear");
    reset();
  }

  void check_limits(const Settings &settings) {
    const auto attempt = [&](const std::string &what, uint32_t offset, uint32_t value, bool legal) {
      connected = false;
      prepare(settings, {}, false);
      write(offset, value);
      write(kCtrl, kStart);
      wait(16);
      const std::string when = "with " + what + " at " + std::to_string(value);
      expect(kStatus, legal ? 0 : kRefused, when);
      expect(kCtrl, legal ? kStart : kDone | kIdle, when);
      if (!legal && dut.m_axi_arvalid) fail(when, ", it reads although it refused");
      reset();
      connected = true;
    };
    for (const auto &[name, offset, initial, least, most] : kArguments)
      for (const uint32_t value : {least - 1, least, most, most + 1})
        attempt(name, offset, value, least <= value && value <= most);
    for (const uint32_t offset : kPointers) {
      attempt("an address", offset, kBusBytes / 2, false);
      if (kAddressBits < 64) attempt("an address's high word", offset + 4, 1u << 31, false);
    }
  }

  bool tried_registers_ = false;
  uint32_t stalled_runs_ = 0;
};
