#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "benchmarks/harness/row.hpp"

namespace bench {

struct figure {
  std::string_view contender;
  double value;
  std::optional<double> cpu_time{};
};

struct row_result {
  const row* workload;
  std::vector<figure> figures;
};

// Each of these is null if the row has no such figure.
const figure* figure_of(const row_result& result, std::string_view contender);
const figure* best_peer(const row_result& result);
/// The peer that the target names, or else the best.
const figure* peer_to_beat(const row_result& result);

enum class verdict {
  none,  ///< There is no target, or a figure for it is absent.
  met,
  at_its_limit,  ///< Missed, but Rondo is within 5% of `no_library`, or that misses the target too.
  missed,
};

verdict verdict_on(const row_result& result);

/// Three significant digits or all the whole ones, with thousands set apart.
std::string number(double value);
std::string multiple(double ratio, std::string_view peer);
/// The best peer and the floor are always shown, so a target that names another cannot hide a loss.
std::string ratios(const row_result& result);

}  // namespace bench
