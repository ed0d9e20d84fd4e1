// Runs the design as a host does: through its registers, against a memory.
#pragma once

#include "axi_memory.hpp"

class Bench {
 public:
  Bench() {
    dut_.reset();
    dut_.s_axi_control_bready = 1;
    dut_.s_axi_control_rready = 1;
    dut_.s_axi_control_wstrb = 0xf;
  }

  // Cycles run from the start to the last write's response.
  Outcome run(const Settings &settings, Bytes memory, bool stalls) {
    time_limit_ = settings.at("time_limit");
    memory_.latency = settings.at("latency");
    memory_.rate = settings.at("rate");
    memory_.stalls.on = stalls;
    memory_.bytes = std::move(memory);
    for (const auto &[key, value] : settings)
      if (key.rfind("0x", 0) == 0) write(std::stoul(key, nullptr, 16), value);
    write(kGie, 1);
    write(kIer, 1);
    write(kCtrl, 1);
    wait_for(dut_.irq);
    finish_cycle();
    if (!memory_.quiet()) fail("done was raised with transfers under way");
    if (const uint32_t status = read(kStatus)) fail("the status register is ", status);
    if ((read(kCtrl) & 7) != 6) fail("ap_done and ap_idle are not set");
    if (read(kCycles) != uint32_t(memory_.last_response)) fail("the cycle counter is wrong");
    write(kIsr, 1);
    memory_.now = 0;
    return {std::move(memory_.bytes), memory_.last_response, memory_.words_moved * kBusBytes,
            memory_.reading, memory_.writing};
  }

 private:
  enum Register { kCtrl = 0x00, kGie = 0x04, kIer = 0x08, kIsr = 0x0c, kStatus = 0xf0, kCycles = 0xf4 };

  void write(uint32_t address, uint32_t value) {
    dut_.s_axi_control_awaddr = address;
    dut_.s_axi_control_wdata = value;
    dut_.s_axi_control_awvalid = 1;
    dut_.s_axi_control_wvalid = 1;
    wait_for(dut_.s_axi_control_awready);
    if (address == kCtrl) memory_.restart();  // cycle 0 is the one that writes ap_start
    finish_cycle();
    dut_.s_axi_control_awvalid = 0;
    dut_.s_axi_control_wvalid = 0;
  }

  uint32_t read(uint32_t address) {
    dut_.s_axi_control_araddr = address;
    dut_.s_axi_control_arvalid = 1;
    wait_for(dut_.s_axi_control_arready);
    finish_cycle();
    dut_.s_axi_control_arvalid = 0;
    wait_for(dut_.s_axi_control_rvalid);
    const uint32_t value = dut_.s_axi_control_rdata;
    finish_cycle();
    return value;
  }

  void finish_cycle() {
    memory_.sample(dut_);
    dut_.clock_edge();
  }

  // Stops in the middle of the first cycle in which `signal` is high.
  void wait_for(const Port &signal) {
    for (;; finish_cycle()) {
      if (memory_.now > time_limit_) fail("no end after ", time_limit_, " cycles");
      memory_.drive(dut_);
      dut_.settle();
      if (signal) return;
    }
  }

  Dut dut_;
  AxiMemory memory_;
  uint64_t time_limit_ = 0;
};
