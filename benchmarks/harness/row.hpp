#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <source_location>
#include <string_view>

namespace bench {

/// The contender that all others are compared with.
inline constexpr std::string_view subject = "Rondo";
/// The contender that does only what a row cannot do without. It is a floor, and never the best peer.
inline constexpr std::string_view no_library = "No library";

/// What a row's figures are. Less is always better.
enum class unit {
  nanoseconds,               ///< Wall time an operation.
  cpu_nanoseconds,           ///< CPU time an operation, for work that mostly waits.
  wall_and_cpu_nanoseconds,  ///< For threaded work: judged by wall time, with all threads' CPU time beside
                             ///< it.
  allocations,               ///< Calls of operator new an operation.
  microseconds,
  cpu_microseconds,
  seconds,
  bytes,
};

/// When in a run a row is measured. Contenders take turns at random within a heat.
enum class heat {
  small_process,  ///< First, before other rows have made the process large.
  /// Within seconds of each other, and three times as often. A virtual machine's host moves its processors
  /// nearer and farther apart as a long run goes on, which would favour whoever was lucky.
  close_together,
  /// In many repetitions of one short batch, so that all contenders meet the same disturbances. This tells
  /// apart those that are within a few percent of each other.
  short_turns,
  main,
};

/// What Rondo aims for: a ratio to a peer, a limit, or nothing.
struct goal {
  std::optional<double> ratio{};
  std::string_view peer{};  ///< Empty for whichever peer is best.
  std::optional<double> limit{};
};

constexpr goal times(double ratio, std::string_view peer) { return {.ratio = ratio, .peer = peer}; }
constexpr goal times_best(double ratio) { return {.ratio = ratio}; }
constexpr goal at_most(double limit) { return {.limit = limit}; }

/// One line of the table, with the parameters that all of its contenders share.
struct row {
  std::string_view id;
  std::string_view title;
  unit measured_in = unit::nanoseconds;
  std::size_t size = 1;        ///< How many timers, threads, listeners or bytes take part.
  std::size_t operations = 1;  ///< How many operations make one batch.
  goal target{};
  bool shrinks = false;  ///< Whether a smoke run may lower `size` and `operations`.
  heat runs_in = heat::main;
  std::chrono::seconds allowance{2};  ///< A contender that has used it up stops after 3 repetitions.
  const row* base = nullptr;          ///< Lends its figures for the peers that do not enter this row.
  std::source_location defined_at = std::source_location::current();

  /// The same workload through another of Rondo's interfaces: beside the same peers, with no target.
  [[nodiscard]] constexpr row variant(std::string_view new_id, std::string_view new_title,
                                      std::source_location where = std::source_location::current()) const {
    return {new_id, new_title, measured_in, size, operations, {}, shrinks, runs_in, allowance, this, where};
  }

  /// The same workload, which must not allocate once it is warm.
  [[nodiscard]] constexpr row without_allocating(
      std::string_view new_id, std::string_view new_title,
      std::source_location where = std::source_location::current()) const {
    return {new_id,  new_title, unit::allocations, size,    operations, at_most(0),
            shrinks, runs_in,   allowance,         nullptr, where};
  }
};

}  // namespace bench
