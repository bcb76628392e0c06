#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstring>
#include <string_view>
#include <utility>

#include <rondo/base/arena.hpp>
#include <rondo/base/result.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// Bytes in a loop's arena, added at the back and taken from the front. Empty, it holds no memory.
/// Moving it leaves the bytes where they are.
class byte_buffer {
 public:
  explicit byte_buffer(arena& memory) noexcept : memory_(&memory) {}
  byte_buffer(byte_buffer&& other) noexcept
      : memory_(other.memory_),
        data_(std::exchange(other.data_, nullptr)),
        begin_(std::exchange(other.begin_, 0)),
        end_(std::exchange(other.end_, 0)),
        capacity_(std::exchange(other.capacity_, 0)) {}
  byte_buffer& operator=(byte_buffer&&) = delete;
  ~byte_buffer() { clear(); }

  [[nodiscard]] arena_blocks memory() const noexcept { return {memory_}; }
  [[nodiscard]] bool empty() const noexcept { return begin_ == end_; }
  [[nodiscard]] std::size_t size() const noexcept { return end_ - begin_; }
  [[nodiscard]] std::string_view view() const noexcept { return {data_ + begin_, size()}; }

  /// If there is no room, nothing changes.
  RONDO_INLINE result<> append(std::string_view bytes) noexcept {
    if (bytes.empty()) return {};
    if (bytes.size() > capacity_ - end_) [[unlikely]]
      if (result<> grown = make_room(bytes.size()); !grown) return grown;
    std::memcpy(data_ + end_, bytes.data(), bytes.size());
    end_ += bytes.size();
    return {};
  }

  /// Makes room for appends that follow at once, so that they move nothing.
  result<> reserve(std::size_t more) noexcept {
    return more > capacity_ - end_ ? make_room(more) : result<>{};
  }

  void consume(std::size_t count) noexcept {
    begin_ += count;
    if (empty()) clear();
  }

  RONDO_INLINE void clear() noexcept {
    if (data_ != nullptr) memory_->deallocate(std::exchange(data_, nullptr), capacity_);
    begin_ = end_ = capacity_ = 0;
  }

 private:
  static constexpr std::size_t least = 256;
  static constexpr std::size_t largest_rounded = 65536;

  RONDO_NOINLINE result<> make_room(std::size_t more) noexcept {
    const std::size_t held = size();
    const std::size_t needed = held + more;
    const std::size_t capacity =
        needed <= largest_rounded ? std::bit_ceil((std::max)(needed, least)) : (std::max)(needed, 2 * held);
    const result<void*> block = capture([&] { return memory_->allocate(capacity); });
    if (!block) return block.error();
    if (*block == nullptr) return errc::no_room;
    if (held != 0) std::memcpy(*block, data_ + begin_, held);
    clear();
    data_ = static_cast<char*>(*block);
    end_ = held;
    capacity_ = capacity;
    return {};
  }

  arena* memory_;
  char* data_ = nullptr;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace rondo::inline RONDO_ABI::detail
