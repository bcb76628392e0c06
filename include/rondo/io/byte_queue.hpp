#pragma once

#include <cstddef>
#include <string_view>
#include <utility>

#include <rondo/base/callback.hpp>
#include <rondo/io/byte_buffer.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// Any number of bytes, in pieces, so that growing never copies more than a few megabytes.
class byte_queue {
 public:
  static constexpr std::size_t piece_bytes = std::size_t{1} << 21U;

  explicit byte_queue(arena& memory) noexcept : last_(memory) {}
  byte_queue(byte_queue&& other) noexcept
      : last_(std::move(other.last_)),
        newest_full_(std::exchange(other.newest_full_, nullptr)),
        in_full_(std::exchange(other.in_full_, 0)) {}
  byte_queue& operator=(byte_queue&&) = delete;
  ~byte_queue() {
    while (has_full_piece()) take_first();
  }

  [[nodiscard]] std::size_t size() const noexcept { return in_full_ + last_.size(); }
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }
  [[nodiscard]] bool has_full_piece() const noexcept { return newest_full_ != nullptr; }

  /// All that it holds, unless it `has_full_piece`.
  [[nodiscard]] byte_buffer& last() noexcept { return last_; }

  /// If there is no room, it keeps what it had.
  RONDO_INLINE result<> append(std::string_view bytes) noexcept {
    if (last_.size() >= piece_bytes) [[unlikely]]
      if (result<> begun = begin_piece(); !begun) return begun;
    return last_.append(bytes);
  }

  RONDO_NOINLINE byte_buffer take_first() noexcept {
    if (!has_full_piece()) return std::move(last_);
    piece& oldest = *std::exchange(newest_full_->next, newest_full_->next->next);
    if (&oldest == newest_full_) newest_full_ = nullptr;
    byte_buffer taken{std::move(oldest.bytes)};
    in_full_ -= taken.size();
    unmake(last_.memory(), oldest);
    return taken;
  }

 private:
  /// In a ring.
  struct piece {
    explicit piece(byte_buffer&& full) noexcept : bytes(std::move(full)) {}
    byte_buffer bytes;
    piece* next = this;
  };

  RONDO_NOINLINE result<> begin_piece() noexcept {
    const result<piece*> made = capture([this] { return make<piece>(last_.memory(), std::move(last_)); });
    if (!made) return made.error();
    if (*made == nullptr) return errc::no_room;
    if (has_full_piece()) (*made)->next = std::exchange(newest_full_->next, *made);
    newest_full_ = *made;
    in_full_ += newest_full_->bytes.size();
    return {};
  }

  byte_buffer last_;
  piece* newest_full_ = nullptr;
  std::size_t in_full_ = 0;
};

}  // namespace rondo::inline RONDO_ABI::detail
