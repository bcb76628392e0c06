#pragma once

#include "benchmarks/harness/contender.hpp"

namespace bench::burst {

inline constexpr row cascade{.id = "scale/cascade",
                             .title = "Slowest `step()` while 1,000,000 timers come due over a minute",
                             .measured_in = unit::cpu_microseconds,
                             .size = 1'000'000,
                             .target = at_most(16'667)};
inline constexpr row budgeted{.id = "scale/cascade/budget",
                              .title = "… under `step(1ms)`",
                              .measured_in = unit::cpu_microseconds,
                              .size = cascade.size,
                              .target = at_most(1500)};
inline constexpr row kept{.id = "scale/kept",
                          .title = "Kept after 1,000,000 sleeping coroutines and `trim()`, each",
                          .measured_in = unit::bytes,
                          .size = 1'000'000,
                          .target = at_most(5)};
inline constexpr row slice{.id = "scale/slice",
                           .title = "… the slowest lap while `run()` gives that memory back",
                           .measured_in = unit::cpu_microseconds,
                           .size = kept.size,
                           .target = at_most(1000)};

}  // namespace bench::burst
