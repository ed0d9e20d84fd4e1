// Plays the bus operations in host.txt on the skeleton, under CXXRTL. README.md lists them.
#include <cstdio>
#include <fstream>

#include "cxxrtl_dut.hpp"

static cxxrtl_design::p_dut dut;

static void tick() {
  for (bool level : {false, true, false}) {
    dut.p_clock.set(level);
    dut.step();
  }
}

int main() {
  std::ifstream script("host.txt");
  char operation;
  for (unsigned at, value, count; script >> operation >> at >> value >> count;) {
    dut.p_address__in.set(at);
    dut.p_data__in.set(value);
    dut.p_reset.set(operation == 'x');
    dut.p_wr.set(operation == 'w');
    dut.p_rd.set(operation == 'r');
    unsigned cycles = 0;
    for (; cycles < count && (operation != 'p' || dut.p_busy.get<bool>()); ++cycles) tick();
    if (operation == 'p') std::printf("polled %u\n", cycles);
    if (operation == 'r') std::printf("read %02X\n", dut.p_data__out.get<unsigned>());
  }
}
