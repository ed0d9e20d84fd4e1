// What a graph's constructor declares: kernels, PLIOs and the ports between them.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <typeinfo>

#include "runtime.h"

namespace stand_in {

struct Actor;

struct Place {
  int column, row;
  std::optional<std::size_t> offset;
  bool operator==(const Place& other) const { return column == other.column && row == other.row; }
  std::string name() const {
    return "tile(" + std::to_string(column) + ", " + std::to_string(row) + ")";
  }
};

// Places, or "wherever that kernel is".
struct Location {
  std::vector<Place> places;
  const Location* same_as = nullptr;

  const std::vector<Place>& resolved() const { return same_as ? same_as->resolved() : places; }
  void operator=(const Location& other) { same_as = &other; }
  void operator=(const Place& place) { places = {place}; }
  void operator=(std::initializer_list<Place> copies) { places = copies; }
};

class Queue {
 public:
  void put(const char* bytes, std::size_t count) { bytes_.append(bytes, count); }
  bool take(char* bytes, std::size_t count) {
    if (left() < count) return false;
    std::memcpy(bytes, bytes_.data() + taken_, count);
    taken_ += count;
    return true;
  }
  std::size_t left() const { return bytes_.size() - taken_; }

 private:
  std::string bytes_;
  std::size_t taken_ = 0;
};

// The type of a port's values, with their form in a PLIO's file.
struct Element {
  const std::type_info* type = nullptr;
  std::size_t bytes = 0;
  bool (*parse)(double, char*) = nullptr;
  double (*value)(const char*) = nullptr;
};

struct Port {
  enum Kind { kPlio, kBuffer, kAsyncBuffer, kCascade } kind;
  Actor* owner;
  bool is_output;
  Element element;
  std::vector<unsigned> dimensions;
  unsigned copies = 2;
  Location location;
  Port* producer = nullptr;
  std::vector<Port*> consumers;
  Queue queue;  // of an input: what has come and is not yet used
  Memory memory;

  bool is_buffer() const { return kind == kBuffer || kind == kAsyncBuffer; }
  std::size_t bytes() const { return dimensions.at(0) * element.bytes; }

  void send() {
    if (memory.stored != memory.bytes) refuse("an output is not filled; is its size wrong?");
    consumers[0]->queue.put(memory.start, memory.bytes);
    memory.stored = 0;
  }
};

// A kernel or a PLIO.
struct Actor {
  std::deque<Port> in, out;
  Location location;

  std::function<void()> call;
  Core core;
  Location stack;
  std::string source;
  double ratio = 0;
  std::size_t heap_bytes = 1024, object_bytes = 0;

  std::string file;
  unsigned bits = 0;

  Place tile() const { return location.resolved().at(0); }
  Port& add(Port::Kind kind, bool is_output, Element element = {}) {
    return (is_output ? out : in).emplace_back(Port{kind, this, is_output, element});
  }
};

inline std::deque<Actor> kernels, plios;

}  // namespace stand_in
