// The design between a memory and a host, which reads and writes its registers.
#pragma once

#include "axi_memory.hpp"

enum Register { kCtrl = 0x00, kGie = 0x04, kIer = 0x08, kIsr = 0x0c, kStatus = 0xf0, kCycles = 0xf4 };
enum Control { kStart = 0x1, kDone = 0xa, kIdle = 0x4, kAutoRestart = 0x80, kIrq = 0x200 };
enum Status { kReadFailed = 1, kWriteFailed = 2, kRefused = 4 };

class Host {
 public:
  Dut dut;
  AxiMemory memory;
  bool connected = true;  // if not, the memory takes no request
  uint64_t time_limit = 0;

  void reset() {
    memory = {};
    memory.drive(dut);
    dut.reset();
  }

  // While the memory stalls, so does the host. It then goes on offering a request until the
  // response is taken, as if it had another, and the design must leave that one waiting.
  void write(uint32_t address, uint32_t value, uint32_t strobes = 0xf) {
    const bool data_first = noise() % 2;
    for (const bool data : {data_first, !data_first}) {
      if (data) {
        dut.s_axi_control_wdata = value;
        dut.s_axi_control_wstrb = strobes;
      } else {
        dut.s_axi_control_awaddr = address;
      }
      (data ? dut.s_axi_control_wvalid : dut.s_axi_control_awvalid) = 1;
      if (data == data_first) dawdle(dut.s_axi_control_awready);
    }
    wait_for(dut.s_axi_control_awready);
    if (!dut.s_axi_control_wready) fail("WREADY did not rise with AWREADY");
    if (address == kCtrl && memory.quiet()) memory.restart();  // cycle 0 writes ap_start
    finish_cycle();
    dawdle(dut.s_axi_control_awready);
    dut.s_axi_control_awvalid = 0;
    dut.s_axi_control_wvalid = 0;
    dut.s_axi_control_wdata = ~value;
    respond(dut.s_axi_control_bvalid, dut.s_axi_control_bready, dut.s_axi_control_bresp);
  }

  uint32_t read(uint32_t address) {
    dut.s_axi_control_araddr = address;
    dut.s_axi_control_arvalid = 1;
    wait_for(dut.s_axi_control_arready);
    finish_cycle();
    dut.s_axi_control_araddr = kCtrl;
    dawdle(dut.s_axi_control_arready);
    dut.s_axi_control_arvalid = 0;
    const uint32_t value = dut.s_axi_control_rdata;
    respond(dut.s_axi_control_rvalid, dut.s_axi_control_rready, dut.s_axi_control_rresp);
    return value;
  }

  void expect(uint32_t address, uint32_t value, const std::string &when) {
    if (const uint32_t found = read(address); found != value)
      fail(when, ", register 0x", std::hex, address, " is 0x", found, ", not 0x", value);
  }

  void wait(uint64_t cycles) {
    for (; cycles; --cycles) {
      begin_cycle();
      finish_cycle();
    }
  }

  // Stops in the middle of the first cycle in which `signal` is high.
  void wait_for(const Port &signal) {
    for (begin_cycle(); !signal; begin_cycle()) finish_cycle();
  }

  void finish_cycle() {
    memory.sample(dut);
    dut.clock_edge();
  }

 private:
  void begin_cycle() {
    if (memory.now > time_limit) fail("no end after ", time_limit, " cycles");
    memory.drive(dut);
    if (!connected) dut.m_axi_arready = 0;
    dut.settle();
  }

  void dawdle(const Port &ready) {
    for (int left = memory.stalls ? noise() % 4 : 0; left; --left) {
      begin_cycle();
      if (ready) fail("AXI4-Lite took a request too soon");
      finish_cycle();
    }
  }

  void respond(const Port &valid, Port &ready, const Port &response) {
    ready = 1;
    wait_for(valid);
    if (response) fail("AXI4-Lite's response is ", uint64_t(response));
    finish_cycle();
    ready = 0;
  }
};
