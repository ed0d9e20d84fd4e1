// dse's stand-in for the part of Vitis's adf.h that its graphs use.
#pragma once

#include <tuple>
#include <type_traits>

#include "simulator.h"

#define REGISTER_FUNCTION(function) stand_in::register_function(&function)

template <typename Tag>
struct input_cascade { stand_in::Port* port; };
template <typename Tag>
struct output_cascade { stand_in::Port* port; };

namespace adf {

template <typename T>
struct input_buffer {
  stand_in::Port* port;
  T* data() const { return reinterpret_cast<T*>(port->memory.start); }
};

template <typename T>
struct output_buffer : input_buffer<T> {};

template <typename T>
struct output_async_buffer : input_buffer<T> {
  void acquire() {
    stand_in::require(!this->port->memory.locked, "a buffer is acquired twice");
    this->port->memory.locked = true;
  }
  void release() {
    stand_in::require(this->port->memory.locked, "a buffer is released without its lock");
    this->port->memory.locked = false;
    this->port->send();
  }
};

}  // namespace adf

namespace stand_in {

template <typename T>
Element element_of() {
  const auto parse = [](double real, char* bytes) {
    const T value = static_cast<T>(real);
    std::memcpy(bytes, &value, sizeof value);
    return !std::is_integral_v<T> || value == real;
  };
  const auto value = [](const char* bytes) {
    T stored;
    std::memcpy(&stored, bytes, sizeof stored);
    return static_cast<double>(stored);
  };
  return {&typeid(T), sizeof(T), parse, value};
}

// A kernel's ports follow from the types of its arguments.
template <typename T>
void declare(Actor& k, adf::input_buffer<T>& to) {
  to.port = &k.add(Port::kBuffer, false, element_of<T>());
}
template <typename T>
void declare(Actor& k, adf::output_buffer<T>& to) {
  to.port = &k.add(Port::kBuffer, true, element_of<T>());
}
template <typename T>
void declare(Actor& k, adf::output_async_buffer<T>& to) {
  to.port = &k.add(Port::kAsyncBuffer, true, element_of<T>());
}
template <typename Tag>
void declare(Actor& k, input_cascade<Tag>*& to) {
  to = new input_cascade<Tag>{&k.add(Port::kCascade, false, {&typeid(Tag)})};
}
template <typename Tag>
void declare(Actor& k, output_cascade<Tag>*& to) {
  to = new output_cascade<Tag>{&k.add(Port::kCascade, true, {&typeid(Tag)})};
}

// It knows nothing of the kernel's class, so that hundreds of classes compile quickly.
template <typename... Arguments>
void bind(void* object, void (*run)(void*, Arguments...)) {
  Actor& kernel = kernels.emplace_back();
  auto* arguments = new std::tuple<std::decay_t<Arguments>...>;
  std::apply([&](auto&... each) { (declare(kernel, each), ...); }, *arguments);
  kernel.call = [=] { std::apply([&](auto&... each) { run(object, each...); }, *arguments); };
}

template <typename Class, typename... Arguments>
void register_function(void (Class::*function)(Arguments...)) {
  static const auto method = function;
  bind(new Class, +[](void* object, Arguments... each) {
    (static_cast<Class*>(object)->*method)(each...);
  });
}

class Ports {
 public:
  Ports(std::deque<Port>* ports = nullptr) : ports_(ports) {}
  Port& operator[](std::size_t index) const {
    if (!ports_ || index >= ports_->size()) refuse("the graph names a port that does not exist");
    return (*ports_)[index];
  }

 private:
  std::deque<Port>* ports_;
};

struct Handle {
  Actor* actor = nullptr;
  Ports in, out;
};

inline Handle handle(Actor& actor) { return {&actor, &actor.in, &actor.out}; }

}  // namespace stand_in

namespace adf {

struct buffer;
struct cascade;
struct PLIO;
struct ratio;
struct stack;
enum plio_type { plio_32_bits = 32, plio_64_bits = 64, plio_128_bits = 128 };
enum return_code { ok };

struct kernel : stand_in::Handle {
  template <typename Class>
  static kernel create_object() {
    Class::registerKernelClass();
    stand_in::kernels.back().object_bytes = sizeof(Class);
    return {stand_in::handle(stand_in::kernels.back())};
  }
};

template <bool kIsInput>
struct plio : stand_in::Handle {
  static plio create(const std::string& name, plio_type bits, const std::string& file, double mhz) {
    stand_in::require(mhz > 0 && mhz <= 625, "no PLIO has this clock");
    stand_in::Actor& made = stand_in::plios.emplace_back();
    made.core.name = name, made.file = file, made.bits = bits;
    made.add(stand_in::Port::kPlio, kIsInput);
    return {stand_in::handle(made)};
  }
};
using input_plio = plio<true>;
using output_plio = plio<false>;

template <typename Kind = void>
void connect(stand_in::Port& from, stand_in::Port& to) {
  const bool is_cascade = from.kind == stand_in::Port::kCascade;
  const bool as_named = std::is_void_v<Kind> || std::is_same_v<Kind, cascade> == is_cascade;
  stand_in::require(from.is_output && !to.is_output && !to.producer && as_named,
                    "a connection is illegal");
  from.consumers.push_back(&to);
  to.producer = &from;
}

inline stand_in::Place tile(int column, int row) { return {column, row}; }
inline stand_in::Place shim(int column) { return {column, -1}; }
inline stand_in::Place address(int column, int row, std::size_t at) { return {column, row, at}; }

template <typename Kind>
stand_in::Location& location(const stand_in::Handle& of) {
  return std::is_same_v<Kind, stack> ? of.actor->stack : of.actor->location;
}
template <typename Kind>
stand_in::Location& location(stand_in::Port& of) { return of.location; }

template <typename Kind>
double& runtime(kernel& of) { return of.actor->ratio; }
inline std::string& source(kernel& of) { return of.actor->source; }
inline std::size_t& heap_size(kernel& of) { return of.actor->heap_bytes; }
inline std::vector<unsigned>& dimensions(stand_in::Port& of) { return of.dimensions; }
inline void single_buffer(stand_in::Port& of) { of.copies = 1; }

class graph {
 public:
  return_code init() {
    stand_in::start();
    return ok;
  }
  return_code run(int iterations) {
    std::set<stand_in::Actor*> started;
    for (stand_in::Actor& kernel : stand_in::kernels) stand_in::run(kernel, iterations, started);
    return ok;
  }
  return_code end() {
    stand_in::finish();
    return ok;
  }
};

}  // namespace adf
