#pragma once

#include <array>
#include <cstddef>
#include <string_view>
#include <utility>

#include <rondo/io/open_stream.hpp>

namespace rondo::inline RONDO_ABI {
namespace detail {

/// Stands in for a standard stream that cannot be opened. Its first read or write fails, and says why.
class refused_stream : public stream_state, private operation {
 public:
  refused_stream(io_hub& hub, bool reads, error why) noexcept
      : stream_state(hub, {.reads = reads, .writes = !reads, .batches = false}),
        operation(&refuse_read),
        why_(std::move(why)) {}

 protected:
  ~refused_stream() = default;

 private:
  static void refuse_read(operation& base, action what) {
    auto& self = static_cast<refused_stream&>(base);
    if (what == action::run) self.fail(self.why_);
  }

  void start_read() noexcept final { hub().flush_soon(*this); }
  result<std::size_t> write_now(std::string_view /*first*/, std::string_view /*second*/) noexcept final {
    return why_;
  }
  void start_write(byte_buffer /*bytes*/) noexcept final { fail(why_); }
  void shut_down() noexcept final { has_shut_down(); }
  void close_transport(byte_queue /*unsent*/) noexcept final { unlink(); }

  error why_;
};

/// A loop's standard streams, by their descriptors.
class standard_streams {
 public:
  enum : int { in, out, err };

  template <loop_like Loop>
  static stream get(Loop& any_loop, int number, const origin& from) {
    const result<io_hub*> hub = io_hub::of(any_loop);
    loop_ref loop = any_loop;  // and not a scope, which would own what the whole loop shares
    standard_streams* const all = hub ? (*hub)->shared<standard_streams>() : nullptr;
    if (all == nullptr) return loop.fail(hub ? errc::no_room : hub.error()), stream{};
    stream& kept = all->streams_[static_cast<std::size_t>(number)];
    if (kept.is_open()) return kept;
    const result<stream> opened = open(loop, number, from);
    if (!opened) return loop.fail(opened.error()), stream{};
    return kept = *opened;
  }

  /// That writes all that they have queued.
  static void close_all(loop_ref loop) {
    const result<io_hub*> hub = io_hub::of(loop);
    if (const standard_streams* const all = hub ? (*hub)->shared<standard_streams>() : nullptr)
      for (const stream& each : all->streams_) each.close();
  }

 private:
  static constexpr std::array<std::string_view, 3> names{"standard input", "standard output",
                                                         "standard error"};

  template <loop_like Loop>
  static result<stream> open(Loop& loop, int number, const origin& from) {
    const bool reads = number == in;
    const std::string_view name = names[static_cast<std::size_t>(number)];
    result<os::descriptor> copy = os::duplicate_inherited(number);
    result<attachment> to =
        copy ? attachment::prepare(*copy, reads ? stream_direction::read : stream_direction::write)
             : copy.error();
    if (!to)
      return open_handle<stream, refused_stream>(loop, task_kind::stream, from, reads,
                                                 to.error().during("open", name));
    to->is_standard = true;
    return open_attached(loop, *std::move(copy), *to, name, from);
  }

  std::array<stream, 3> streams_;
};

}  // namespace detail

// Each call gives the same stream for as long as that is open. Closing or ending it leaves the process's own
// descriptor as it was. If that is closed, or cannot be used, the stream fails at its first read or write.
namespace process {

template <loop_like Loop>
stream standard_input(Loop&& loop, origin from = {}) {
  return detail::standard_streams::get(loop, detail::standard_streams::in, from);
}

/// What it has queued when it closes, or its loop is destroyed, is written then, however long that takes.
template <loop_like Loop>
stream standard_output(Loop&& loop, origin from = {}) {
  return detail::standard_streams::get(loop, detail::standard_streams::out, from);
}

/// Likewise.
template <loop_like Loop>
stream standard_error(Loop&& loop, origin from = {}) {
  return detail::standard_streams::get(loop, detail::standard_streams::err, from);
}

}  // namespace process
}  // namespace rondo::inline RONDO_ABI
