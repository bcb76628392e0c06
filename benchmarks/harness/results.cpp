#include "benchmarks/harness/results.hpp"

#include <algorithm>
#include <cmath>
#include <format>

namespace bench {

const figure* figure_of(const row_result& result, std::string_view contender) {
  const auto found = std::ranges::find(result.figures, contender, &figure::contender);
  return found == result.figures.end() ? nullptr : &*found;
}

const figure* best_peer(const row_result& result) {
  const figure* best = nullptr;
  for (const figure& next : result.figures) {
    if (next.contender == subject || next.contender == no_library) continue;
    if (best == nullptr || next.value < best->value) best = &next;
  }
  return best;
}

const figure* peer_to_beat(const row_result& result) {
  const std::string_view named = result.workload->target.peer;
  return named.empty() ? best_peer(result) : figure_of(result, named);
}

verdict verdict_on(const row_result& result) {
  const goal& target = result.workload->target;
  const figure* ours = figure_of(result, subject);
  const figure* peer = peer_to_beat(result);
  if (ours == nullptr || (!target.limit && (!target.ratio || peer == nullptr))) return verdict::none;

  const auto meets = [&](double value) {
    return target.limit ? value <= *target.limit : peer->value >= target.ratio.value_or(1) * value;
  };
  if (meets(ours->value)) return verdict::met;
  const figure* floor = figure_of(result, no_library);
  const bool limited = floor != nullptr && (ours->value <= 1.05 * floor->value || !meets(floor->value));
  return limited ? verdict::at_its_limit : verdict::missed;
}

std::string number(double value) {
  if (value < 100) return std::format("{:.3g}", value);
  std::string digits = std::to_string(std::llround(value));
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

std::string multiple(double ratio, std::string_view peer) { return number(ratio) + "× " + std::string{peer}; }

std::string ratios(const row_result& result) {
  const figure* ours = figure_of(result, subject);
  std::string text;
  if (ours == nullptr) return text;
  std::vector<const figure*> shown{nullptr};
  for (const figure* peer : {peer_to_beat(result), best_peer(result), figure_of(result, no_library)}) {
    if (std::ranges::contains(shown, peer)) continue;
    shown.push_back(peer);
    text += (text.empty() ? "" : ", ") + multiple(peer->value / ours->value, peer->contender);
  }
  return text;
}

}  // namespace bench
