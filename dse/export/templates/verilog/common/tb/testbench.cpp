// Usage: testbench CASE_FOLDER...
//
// A case is cut short by a reset. It is then run timed, and again with stalls on every channel.
// All of memory must end as expected.bin, and the timed run must take the predicted cycles.
// A case with no prediction is run once, and leaves result.bin and timeline.txt.
// With TESTBENCH_SKIPS=timed in one process and =stalled in another, two cores share the work.
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <memory>

#include "bench.hpp"

namespace fs = std::filesystem;

Bytes read_file(const fs::path &path) {
  Bytes bytes(fs::file_size(path));
  std::ifstream(path, std::ios::binary).read(reinterpret_cast<char *>(bytes.data()), bytes.size());
  return bytes;
}

void compare(const Bytes &got, const Bytes &expected, const char *when) {
  const auto [a, b] = std::mismatch(got.begin(), got.end(), expected.begin(), expected.end());
  if (a != got.end() && b != expected.end())
    fail("wrong output", when, ": byte ", a - got.begin(), " is ", +*a, ", not ", +*b);
  if (got.size() != expected.size()) fail("expected.bin and memory.bin differ in size");
}

void save(const Outcome &outcome, const fs::path &folder) {
  std::ofstream(folder / "result.bin", std::ios::binary)
      .write(reinterpret_cast<const char *>(outcome.memory.data()), outcome.memory.size());
  std::ofstream timeline(folder / "timeline.txt");
  for (const auto &[start, end] : outcome.reading) timeline << "load " << start << ' ' << end << '\n';
  for (const auto &[start, end] : outcome.writing) timeline << "store " << start << ' ' << end << '\n';
}

std::string summary(const Outcome &run) {
  return std::to_string(run.cycles) + " cycles, " + std::to_string(run.bytes_moved) + " bytes";
}

bool skips(const std::string &runs) {
  const char *skipped = std::getenv("TESTBENCH_SKIPS");
  return skipped && runs == skipped;
}

std::string run_case(Bench &bench, const fs::path &folder) {
  Settings settings;
  std::ifstream lines(folder / "case.txt");
  for (std::string key; lines >> key;) lines >> settings[key];
  if (!settings.count("time_limit")) fail("case.txt is missing or damaged");

  const Bytes memory = read_file(folder / "memory.bin");
  if (!settings.count("cycles")) {
    const Outcome outcome = bench.run(settings, memory, false);
    save(outcome, folder);
    return summary(outcome);
  }
  const Bytes expected = read_file(folder / "expected.bin");
  bench.disturb(settings, memory);
  std::string result = "under stalls only";
  if (!skips("timed")) {
    const Outcome timed = bench.run(settings, memory, false);
    compare(timed.memory, expected, "");
    if (timed.cycles != settings["cycles"])
      fail(timed.cycles, " cycles, but ", settings["cycles"], " were predicted");
    result = summary(timed);
  }
  for (uint64_t cycles = 0; cycles < kRoughCycles && !skips("stalled");) {
    const Outcome stalled = bench.run(settings, memory, true);
    compare(stalled.memory, expected, " under stalls");
    cycles += stalled.cycles;
  }
  return result;
}

int main(int count, char **arguments) {
  if (count < 2) return std::cerr << "usage: testbench CASE_FOLDER...\n", 2;
  const auto bench = std::make_unique<Bench>();
  for (int i = 1; i < count; ++i) {
    const fs::path folder = arguments[i];
    try {
      const std::string result = run_case(*bench, folder);
      std::cout << "PASS " << folder.filename().string() << ": " << result << std::endl;
    } catch (const std::exception &error) {
      std::cout << "FAIL " << folder.filename().string() << ": " << error.what() << std::endl;
      return 1;
    }
  }
}
