#pragma once

#include <array>
#include <cerrno>
#include <utility>

#include <rondo/base/on_exit.hpp>
#include <rondo/os/descriptor.hpp>
#include <rondo/os/posix/new_descriptor.hpp>

namespace rondo::inline RONDO_ABI::os {

/// A descriptor that is readable from `ring` until `silence`. Any thread, and any signal handler, may ring.
/// Destroying it closes both ends.
class wake_pipe {
 public:
  static result<wake_pipe> open() noexcept {
    std::array ends{-1, -1};
    if (new_pipe(ends, O_NONBLOCK) < 0) return error_number(errno);
    return wake_pipe{ends};
  }

  /// For a constructor, which has no other way to tell that the process is out of descriptors.
  RONDO_NOINLINE static wake_pipe open_or_raise() {
    result<wake_pipe> opened = open();
    if (!opened) opened.error().during("pipe").raise();
    return *std::move(opened);
  }

  [[nodiscard]] int native() const noexcept { return reading_.native(); }

  void ring() const noexcept {
    const detail::on_exit restore{[saved = errno] { errno = saved; }};
    [[maybe_unused]] const auto written = ::write(writing_.native(), "!", 1);  // a full pipe is readable too
  }

  void silence() const noexcept {
    std::array<char, 4096> rings;  // NOLINT(cppcoreguidelines-pro-type-member-init): the kernel fills it
    while (::read(native(), rings.data(), rings.size()) == std::ssize(rings)) continue;
  }

 private:
  explicit wake_pipe(const std::array<int, 2>& ends) noexcept : reading_(ends[0]), writing_(ends[1]) {}

  descriptor reading_;
  descriptor writing_;
};

}  // namespace rondo::inline RONDO_ABI::os
