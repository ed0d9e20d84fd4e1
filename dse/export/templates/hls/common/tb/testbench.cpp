// Runs each folder's case, and compares the output exactly.
#include "cpu.hpp"

int main(int count, char **folders) {
  for (int i = 1; i < count; ++i) {
    try {
      Job job(folders[i]);
      run_on_cpu(job);
      for (const char *name : kWritten) job.compare(name);
    } catch (const std::exception &error) {
      std::cerr << "FAIL: " << error.what() << std::endl;
      return 1;
    }
    std::cout << "PASS " << folders[i] << std::endl;
  }
  if (count < 2) std::cerr << "usage: testbench FOLDER...\n";
  return count < 2;
}
