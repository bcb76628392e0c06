#pragma once

#include <algorithm>
#include <cstddef>

#include <rondo/base/operation.hpp>
#include <rondo/io/byte_queue.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// What a stream has been given to write and has not sent. `mark` is the stream's high-water mark.
struct stream_outbox {
  static constexpr std::size_t worth_a_call = 16384;  // copying more costs as much as a system call
  static constexpr std::size_t batch_bytes = 65536;
  static constexpr std::size_t most_in_a_turn = 16 * batch_bytes;  // or a fast reader would starve the loop

  explicit stream_outbox(arena& memory) noexcept : waiting(memory) {}

  [[nodiscard]] std::size_t queued() const noexcept { return in_flight + waiting.size(); }
  /// Whether so many bytes are better sent together with the callback's other writes.
  [[nodiscard]] bool gathers(std::size_t bytes, std::size_t mark) const noexcept {
    return bytes < worth_a_call && waiting.size() + bytes < (std::min)(mark, batch_bytes);
  }
  [[nodiscard]] bool is_congested(std::size_t mark) const noexcept {
    return queued() >= mark || this_turn >= most_in_a_turn;
  }
  /// Whether bytes wait, and no write is under way for them to follow.
  [[nodiscard]] bool is_ready() const noexcept { return in_flight == 0 && !waiting.empty(); }

  byte_queue waiting;           // has a full piece only while some bytes are in flight
  operation* record = nullptr;  // the transport's, of the write that is under way
  std::size_t in_flight = 0;
  std::size_t this_turn = 0;  // written by the current callback
};

}  // namespace rondo::inline RONDO_ABI::detail
