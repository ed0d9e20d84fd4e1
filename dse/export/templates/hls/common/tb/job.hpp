// One run of the kernel, from a folder: `case.txt` has the numbers, and `NAME.bin` each buffer.
#pragma once

#include <cstdint>
#include <fstream>
#include <iterator>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

using Bytes = std::vector<uint8_t>;

class Job {
 public:
  explicit Job(const std::string &folder) : folder_(folder + "/") {
    std::ifstream numbers = open("case.txt");
    for (std::string name; numbers >> name;)
      if (!(numbers >> numbers_[name])) fail("case.txt has no number for " + name);
  }

  int number(const std::string &name) const {
    if (!numbers_.count(name)) fail("case.txt has no " + name);
    return numbers_.at(name);
  }

  Bytes &buffer(const std::string &name) {
    if (!buffers_.count(name)) buffers_[name] = read(name + ".bin");
    return buffers_[name];
  }

  // Every bit counts, but for the bytes that `NAME.padding` marks, a bit for each.
  void compare(const std::string &name) {
    const Bytes &found = buffer(name), expected = read(name + ".expected");
    const Bytes padding = read(name + ".padding");
    if (found.size() != expected.size() || 8 * padding.size() < found.size())
      fail("the files of " + name + " differ in size");
    for (size_t i = 0; i < found.size(); ++i)
      if (found[i] != expected[i] && !(padding[i / 8] >> i % 8 & 1))
        fail("wrong output: byte " + std::to_string(i) + " of " + name + " is " +
             std::to_string(found[i]) + ", not " + std::to_string(expected[i]));
  }

  bool has(const std::string &file) const { return std::ifstream(folder_ + file).good(); }

  void save(const std::string &name) {
    const Bytes &bytes = buffer(name);
    std::ofstream file(folder_ + name + ".out", std::ios::binary);
    if (!file.write(reinterpret_cast<const char *>(bytes.data()), bytes.size()).flush())
      fail("cannot write " + name + ".out");
  }

  [[noreturn]] static void fail(const std::string &cause) { throw std::runtime_error(cause); }

 private:
  std::ifstream open(const std::string &name) const {
    std::ifstream file(folder_ + name, std::ios::binary);
    if (!file) fail("cannot read " + name);
    return file;
  }

  Bytes read(const std::string &name) const {
    std::ifstream file = open(name);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  std::string folder_;
  std::map<std::string, int> numbers_;
  std::map<std::string, Bytes> buffers_;
};
