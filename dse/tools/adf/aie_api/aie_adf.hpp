// Accumulators over a cascade.
#pragma once

#include "../adf.h"
#include "aie.hpp"

template <typename Tag, unsigned N>
void writeincr(output_cascade<Tag>* to, const aie::accum<Tag, N>& sums) {
  const char* bytes = reinterpret_cast<const char*>(&sums);
  to->port->consumers[0]->queue.put(bytes, sizeof sums);
}

template <unsigned N, typename Tag>
aie::accum<Tag, N> readincr_v(input_cascade<Tag>* from) {
  aie::accum<Tag, N> sums;
  if (!from->port->queue.take(reinterpret_cast<char*>(&sums), sizeof sums)) {
    stand_in::refuse("it reads an empty cascade, so the graph would hang");
  }
  return sums;
}
