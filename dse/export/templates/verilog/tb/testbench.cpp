// Usage: testbench CASE_FOLDER...
//
// A case is run twice, with no reset between: timed, and then with random stalls on every channel.
// All of memory must end as expected.bin, and the timed run must take the predicted cycles.
// A case with no prediction is run once, and leaves result.bin and timeline.txt.
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <memory>
#include <sstream>
#include <string>

#include "axi_memory.hpp"

namespace fs = std::filesystem;

enum Register { kCtrl = 0x00, kGie = 0x04, kIer = 0x08, kIsr = 0x0c, kStatus = 0xf0, kCycles = 0xf4 };

template <typename... Parts> [[noreturn]] void fail(const Parts &...parts) {
  std::ostringstream message;
  (message << ... << parts);
  throw std::runtime_error(message.str());
}

std::vector<uint8_t> read_file(const fs::path &path) {
  std::vector<uint8_t> bytes(fs::file_size(path));
  std::ifstream(path, std::ios::binary).read(reinterpret_cast<char *>(bytes.data()), bytes.size());
  return bytes;
}

class Bench {
 public:
  AxiMemory memory;
  uint64_t time_limit = 0;

  Bench() {
    dut_.ap_rst_n = 0;
    for (int i = 0; i < 4; ++i) {
      settle();
      clock_edge();
    }
    dut_.ap_rst_n = 1;
    dut_.s_axi_control_bready = 1;
    dut_.s_axi_control_rready = 1;
    dut_.s_axi_control_wstrb = 0xf;
  }

  void write(uint32_t address, uint32_t value) {
    dut_.s_axi_control_awaddr = address;
    dut_.s_axi_control_wdata = value;
    dut_.s_axi_control_awvalid = 1;
    dut_.s_axi_control_wvalid = 1;
    wait_for(dut_.s_axi_control_awready);
    if (address == kCtrl) memory.restart();  // cycle 0 is the one that writes ap_start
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

  // Starts the engine, and gives the cycles until its last write's response.
  uint64_t run() {
    write(kGie, 1);
    write(kIer, 1);
    write(kCtrl, 1);
    wait_for(dut_.irq);
    finish_cycle();
    if (!memory.quiet()) fail("done was raised with transfers under way");
    if (const uint32_t status = read(kStatus)) fail("the status register is ", status);
    if ((read(kCtrl) & 7) != 6) fail("ap_done and ap_idle are not set");
    if (read(kCycles) != uint32_t(memory.last_response)) fail("the cycle counter is wrong");
    write(kIsr, 1);
    memory.now = 0;
    return memory.last_response;
  }

 private:
  void settle() {
    dut_.ap_clk = 0;
    dut_.model.settle();
  }

  void clock_edge() {
    dut_.ap_clk = 1;
    dut_.model.settle();
  }

  void finish_cycle() {
    memory.sample(dut_);
    clock_edge();
  }

  // Stops in the middle of the first cycle in which `signal` is high.
  void wait_for(const Port &signal) {
    for (;; finish_cycle()) {
      if (memory.now > time_limit) fail("no end after ", time_limit, " cycles");
      memory.drive(dut_);
      settle();
      if (signal) return;
    }
  }

  Dut dut_;
};

void compare(const std::vector<uint8_t> &got, const std::vector<uint8_t> &expected, const char *when) {
  const auto [a, b] = std::mismatch(got.begin(), got.end(), expected.begin(), expected.end());
  if (a != got.end() && b != expected.end())
    fail("wrong output", when, ": byte ", a - got.begin(), " is ", +*a, ", not ", +*b);
  if (got.size() != expected.size()) fail("expected.bin and memory.bin differ in size");
}

void save_results(const AxiMemory &memory, const fs::path &folder) {
  std::ofstream(folder / "result.bin", std::ios::binary)
      .write(reinterpret_cast<const char *>(memory.bytes.data()), memory.bytes.size());
  std::ofstream timeline(folder / "timeline.txt");
  for (const auto &spell : memory.reading) timeline << "load " << spell.start << ' ' << spell.end << '\n';
  for (const auto &spell : memory.writing) timeline << "store " << spell.start << ' ' << spell.end << '\n';
}

std::string run_case(Bench &bench, const fs::path &folder) {
  std::map<std::string, uint64_t> settings;
  std::ifstream lines(folder / "case.txt");
  for (std::string key; lines >> key;) lines >> settings[key];
  if (!settings.count("time_limit")) fail("case.txt is missing or damaged");

  AxiMemory &memory = bench.memory;
  bench.time_limit = settings["time_limit"];
  memory.latency = settings["latency"];
  memory.rate = settings["rate"];
  memory.stalls = false;
  memory.bytes = read_file(folder / "memory.bin");
  for (const auto &[key, value] : settings)
    if (key.rfind("0x", 0) == 0) bench.write(std::stoul(key, nullptr, 16), value);
  const uint64_t cycles = bench.run(), bytes = memory.words_moved * kBusBytes;

  if (settings.count("cycles")) {
    const auto expected = read_file(folder / "expected.bin");
    compare(memory.bytes, expected, "");
    if (cycles != settings["cycles"]) fail(cycles, " cycles, but ", settings["cycles"], " were predicted");
    memory.stalls = true;
    memory.bytes = read_file(folder / "memory.bin");
    bench.run();
    compare(memory.bytes, expected, " under stalls");
  } else {
    save_results(memory, folder);
  }
  return std::to_string(cycles) + " cycles, " + std::to_string(bytes) + " bytes";
}

int main(int count, char **arguments) {
  if (count < 2) return std::cerr << "usage: testbench CASE_FOLDER...\n", 2;
  const auto bench = std::make_unique<Bench>();
  for (int i = 1; i < count; ++i) {
    const fs::path folder = arguments[i];
    try {
      const std::string summary = run_case(*bench, folder);
      std::cout << "PASS " << folder.filename().string() << ": " << summary << std::endl;
    } catch (const std::exception &error) {
      std::cout << "FAIL " << folder.filename().string() << ": " << error.what() << std::endl;
      return 1;
    }
  }
}
