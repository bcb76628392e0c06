#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include <rondo/base/result.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// A `read` that waits.
class stream_reader {
 public:
  /// How many of the bytes it has used, or nothing if it must see them again with more. It is then done.
  virtual std::optional<std::size_t> take(std::string_view bytes, bool at_end) noexcept = 0;
  virtual void refuse(const error& why) noexcept = 0;
  /// How many of the bytes that `take` left it has moved into its own keeping. It leaves the last, so that
  /// the stream does not seem drained.
  virtual std::size_t gather(std::string_view /*bytes*/) noexcept { return 0; }
  /// Whether it has told its caller of the end, if `take` leaves nothing.
  [[nodiscard]] virtual bool reads_to_end() const noexcept = 0;

 protected:
  ~stream_reader() = default;
};

}  // namespace rondo::inline RONDO_ABI::detail
