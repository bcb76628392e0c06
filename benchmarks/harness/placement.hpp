#pragma once

#include <cstddef>

#include <sched.h>

#include "benchmarks/harness/trial.hpp"

namespace bench {

/// The CPUs that the calling thread may use.
inline cpu_set_t allowed_cpus() {
  cpu_set_t allowed{};
  check(::sched_getaffinity(0, sizeof allowed, &allowed) == 0, "a thread's CPUs can be read");
  return allowed;
}

/// Keeps the calling thread on one of the `allowed` CPUs, which ranks take in turn. Sharing a CPU with its
/// peer or not changes a thread's costs by half or more.
class pinned_thread {
 public:
  pinned_thread(const cpu_set_t& allowed, std::size_t rank) : allowed_{allowed} {
    rank %= static_cast<std::size_t>(CPU_COUNT(&allowed));
    cpu_set_t one{};
    for (std::size_t cpu = 0; cpu < CPU_SETSIZE; ++cpu)
      if (CPU_ISSET(cpu, &allowed) && rank-- == 0) CPU_SET(cpu, &one);
    ::sched_setaffinity(0, sizeof one, &one);
  }
  pinned_thread(const pinned_thread&) = delete;
  pinned_thread& operator=(const pinned_thread&) = delete;
  ~pinned_thread() { ::sched_setaffinity(0, sizeof allowed_, &allowed_); }

 private:
  cpu_set_t allowed_;
};

}  // namespace bench
