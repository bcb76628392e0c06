#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "benchmarks/scale/measure.hpp"

namespace bench::scale {

/// A call's costs at rising sizes, for as far as it was taken.
using series = std::vector<cost>;

struct line {
  call timed;
  std::vector<series> by_policy;
};

/// Whether an item costs much more at the last size than at the one before, and caches do not explain it.
bool grows(const series& costs);

/// Its times an item, and what is amiss.
std::string summary_of(const series& costs);

/// Two Markdown tables: the default policy in full, and the others side by side.
std::string report(std::span<const line> lines, std::span<const policy> policies,
                   std::span<const std::size_t> sizes);

}  // namespace bench::scale
