// The order of the work, which each process follows for itself.
#pragma once

#include "config.hpp"
#include "dse_vector.hpp"

namespace attention {

using dse::Vector;

struct Job {
  int heads, tokens, shift;
};

// The engines take turns at memory, a block of queries at a time. From the outermost loop: groups
// of kHeadPar heads, blocks, and the engines.
struct Turn {
  Job job;
  int group, query, engine;

  explicit Turn(const Job &whole) : job(whole), group(0), query(0), engine(0) {}
  int head() const { return group + engine; }
  int queries() const { return dse::min(kRows, job.tokens - query); }
  bool done() const { return group >= job.heads; }

  void next() {
    if (++engine < kHeadPar && head() < job.heads) return;
    engine = 0;
    query += kRows;
    if (query < job.tokens) return;
    query = 0;
    group += kHeadPar;
  }
};

// One engine's part of a job.
struct Share {
  int queries;  // of all its heads
  int tokens, shift;

  Share(const Job &job, int engine)
      : queries(dse::ceil_div(job.heads - engine, kHeadPar) * job.tokens),
        tokens(job.tokens), shift(job.shift) {}
};

// A share's queries, up to kMost at a time and never from two heads.
template <int kMost>
struct Blocks {
  int tokens, left, query;

  explicit Blocks(const Share &share) : tokens(share.tokens), left(share.queries), query(0) {}
  bool done() const { return left == 0; }
  int queries() const { return done() ? 0 : dse::min(kMost, tokens - query); }

  void next() {
    left -= queries();
    query = query + kMost < tokens ? query + kMost : 0;
  }
};

}  // namespace attention
