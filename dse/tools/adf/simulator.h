// Runs a graph's kernels one after another, between its PLIOs' files.
#pragma once

#include <sys/time.h>

#include <csignal>
#include <fstream>
#include <set>

#include "rules.h"

namespace stand_in {

inline std::string path_in(const char* variable, const Actor& plio) {
  const char* folder = std::getenv(variable);
  return std::string(folder ? folder : ".") + "/" + plio.file;
}

inline void read_file(Actor& plio) {
  const std::vector<Port*>& consumers = plio.out[0].consumers;
  const Element element = consumers[0]->element;
  std::ifstream file(path_in("ADF_INPUT_DIR", plio));
  require(file.good(), plio.file + " is missing");
  std::string bytes, line;
  for (unsigned number = 1; std::getline(file, line); ++number) {
    const std::size_t before = bytes.size();
    char *at = line.data(), *end, value[4];
    bool fits = true;
    for (double real; real = std::strtod(at, &end), end != at; at = end) {
      fits &= element.parse(real, value);
      bytes.append(value, element.bytes);
    }
    if (!fits || 8 * (bytes.size() - before) != plio.bits) {
      refuse(plio.file + ", line " + std::to_string(number) + ": it is not one word of the PLIO");
    }
  }
  for (Port* consumer : consumers) consumer->queue.put(bytes.data(), bytes.size());
}

inline void write_file(Actor& plio) {
  const Element element = plio.in[0].producer->element;
  std::ofstream file(path_in("ADF_OUTPUT_DIR", plio));
  file.precision(10);
  char value[4];
  for (std::size_t bits = 0; plio.in[0].queue.take(value, element.bytes);) {
    bits += 8 * element.bytes;
    file << element.value(value) << (bits % plio.bits ? ' ' : '\n');
  }
}

// A call's work is bounded by a tile's memory, and takes milliseconds.
inline void call(Actor& kernel) {
  const itimerval cpu_limit{{}, {2, 0}}, off{};
  setitimer(ITIMER_VIRTUAL, &cpu_limit, nullptr);
  kernel.call();
  setitimer(ITIMER_VIRTUAL, &off, nullptr);
}

inline void start() {
  std::signal(SIGVTALRM, [](int) { refuse("a call does not end"); });
  std::signal(SIGSEGV, [](int) { refuse("it uses memory that is not its own"); });
  check_kernels();
  check_plios();
  for (Actor& kernel : kernels) {
    for (auto* ports : {&kernel.in, &kernel.out}) {
      for (Port& port : *ports) {
        if (!port.is_buffer()) continue;
        // The gap after it keeps an overrun from landing in another buffer.
        char* start = static_cast<char*>(std::aligned_alloc(64, port.bytes() / 64 * 64 + 65536));
        port.memory = {start, port.bytes(), 0, port.kind == Port::kBuffer, port.is_output};
        kernel.core.buffers.push_back(&port.memory);
      }
    }
  }
  for (Actor& plio : plios) {
    if (plio.in.empty()) read_file(plio);
  }
}

// All of a kernel's calls, after those of the kernel whose cascade it reads.
inline void run(Actor& kernel, int iterations, std::set<Actor*>& started) {
  if (!started.insert(&kernel).second) return;
  for (Port& port : kernel.in) {
    if (port.kind == Port::kCascade) run(*port.producer->owner, iterations, started);
  }
  running = &kernel.core;
  for (int iteration = 0; iteration < iterations; ++iteration) {
    for (Port& port : kernel.in) {
      if (port.is_buffer() && !port.queue.take(port.memory.start, port.memory.bytes)) {
        refuse("an input runs dry, so the graph would hang; is a buffer's size wrong?");
      }
    }
    call(kernel);
    for (Port& port : kernel.out) {
      if (port.kind == Port::kBuffer) port.send();
    }
  }
  running = nullptr;
}

inline void finish() {
  for (Actor& kernel : kernels) {
    running = &kernel.core;
    for (Port& port : kernel.in) {
      require(port.queue.left() == 0, "input is left over; is a buffer's size wrong?");
    }
  }
  for (Actor& plio : plios) {
    if (plio.out.empty()) write_file(plio);
  }
}

}  // namespace stand_in
