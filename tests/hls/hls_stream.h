// Stands in for hls::stream, with the depths that the pragmas give, and runs each process of a
// DATAFLOW region as a coroutine. Unlike a C simulation, this can deadlock, and says so.
#pragma once

#include <ucontext.h>

#include <cstdlib>
#include <deque>
#include <functional>
#include <iostream>
#include <list>
#include <memory>

namespace bounded {

struct Process {
  ucontext_t context;
  std::function<void()> body;
  std::unique_ptr<char[]> stack;
  bool done;
};

inline std::deque<Process *> ready;
inline Process root, *current = &root;
inline size_t idle_turns;

inline void yield(const char *stream) {
  if (++idle_turns > 2 * ready.size() + 2) {
    std::cerr << "FAIL: deadlock, seen at " << stream << std::endl;
    std::_Exit(1);
  }
  Process *self = current;
  if (!self->done) ready.push_back(self);
  current = ready.front();
  ready.pop_front();
  if (current != self) swapcontext(&self->context, &current->context);
}

class Region {
 public:
  void start(std::function<void()> body) {
    constexpr size_t kStack = 64 << 20;
    Process &process = processes_.emplace_back();
    process.body = body;
    process.stack.reset(new char[kStack]);
    getcontext(&process.context);
    process.context.uc_stack = {process.stack.get(), 0, kStack};
    makecontext(&process.context, run, 0);
    ready.push_back(&process);
    idle_turns = 0;
  }

  void finish() {
    for (Process &process : processes_)
      while (!process.done) yield("a region's end");
  }

 private:
  static void run() {
    current->body();
    current->done = true;
    idle_turns = 0;
    yield("a process's end");
  }

  std::list<Process> processes_;
};

}  // namespace bounded

namespace hls {

template <typename T>
class stream {
 public:
  size_t depth = -1;

  stream(const char *name = "a stream") : name_(name) {}
  ~stream() {
    if (!empty()) std::cout << "WARNING: data is left in " << name_ << std::endl;
  }
  bool empty() const { return queue_.empty(); }

  void write(const T &value) {
    while (queue_.size() >= depth) bounded::yield(name_);
    bounded::idle_turns = 0;
    queue_.push_back(value);
  }

  T read() {
    while (empty()) bounded::yield(name_);
    bounded::idle_turns = 0;
    const T value = queue_.front();
    queue_.pop_front();
    return value;
  }

 private:
  const char *name_;
  std::deque<T> queue_;
};

}  // namespace hls
