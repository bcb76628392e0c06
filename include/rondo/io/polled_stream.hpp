#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string_view>
#include <utility>

#include <rondo/io/stream.hpp>
#include <rondo/os/transfer.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// The transport of a socket, or of a non-blocking pipe or terminal (on Windows, an overlapped pipe). It owns
/// the descriptor.
class polled_stream : public stream_state, private io_request {
 public:
  polled_stream(io_hub& hub, os::descriptor owned, io_descriptor::kind sort, stream_traits traits) noexcept
      : stream_state(hub, traits),
        io_request(kind::read, source_, &has_read),
        source_(owned.release(), sort) {}

  [[nodiscard]] int native_handle() const noexcept final { return source_.native; }

  [[nodiscard]] bool is_socket() const noexcept { return source_.is_socket != 0; }

 protected:
  ~polled_stream() = default;

  result<std::size_t> write_now(std::string_view first, std::string_view second) noexcept override {
    return is_socket() ? os::send(source_.native, first, second)
                       : os::write_quietly(source_.native, first, second);
  }

  void shut_down() noexcept override {
    // After the peer's end, closing follows and says the same.
    if (!readable()) return has_shut_down();
    const result<> done =
        is_socket() ? os::shut_down_writing(source_.native) : os::shut_down_pipe(source_.native);
    done ? has_shut_down() : fail_during("shutdown", done.error());
  }

  /// Called as the stream closes, with what it has not sent. Like `write`, this does not wait.
  virtual void write_last(std::string_view under_way, byte_queue waiting) noexcept {
    if (failure() || !under_way.empty() || waiting.empty()) return;
    const byte_buffer first = waiting.take_first();
    is_socket() ? (void)write_now(first.view(), {}) : (void)os::write_parting(source_.native, first.view());
  }

 private:
  struct writing : io_request {
    writing(polled_stream& of, byte_buffer all) noexcept
        : io_request(kind::write, of.source_, &has_written), stream(&of), left(std::move(all)) {}

    polled_stream* stream;
    byte_buffer left;
  };

  // A request that is linked and not started reads on, later in this poll phase.
  void start_read() noexcept final {
    if (!linked()) hub().start(*this);
  }
  void stop_read() noexcept final { keep(started() ? hub().cancel(*this) : errc::cancelled); }

  static void has_read(operation& request, action what) {
    if (what == action::destroy) return;
    auto& self = static_cast<polled_stream&>(static_cast<io_request&>(request));
    std::array<char, io_spare_bytes> spare;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    if (!self.is_reading()) return;
    const io_outcome got = self.started() ? self.hub().collect(self, spare) : self.receive_now(spare);
    // A socket that has filled the buffer is likely to have more. Others that are ready come first.
    if (got && got->size() >= spare.size() && self.is_socket() && self.may_read_on())
      self.hub().go_on_with(self);
    self.received(got);
  }

  [[nodiscard]] io_outcome receive_now(std::span<char> into) const noexcept {
    const result<std::size_t> count = os::receive(source_.native, into);
    if (!count) return count.error();
    return std::string_view{into.data(), *count};
  }

  void start_write(byte_buffer all) noexcept final {
    const result<writing*> made = hub().create<writing>(*this, std::move(all));
    if (!made) return fail(made.error());
    set_write_record(*made);
    write_on();
  }

  [[nodiscard]] writing* current_write() const noexcept { return static_cast<writing*>(write_record()); }

  void end_write() noexcept {
    unmake(hub().blocks(), *current_write());
    set_write_record(nullptr);
  }

  void write_on() noexcept {
    writing* const write = current_write();
    write->bytes = write->left.view();
    hub().start(*write);
  }

  static void has_written(operation& request, action what) {
    if (what == action::run) static_cast<writing&>(request).stream->count_written();
  }

  void count_written() {
    writing* const write = current_write();
    const io_outcome written = hub().collect(*write);
    if (!written)
      return os::would_block(written.error()) ? write_on() : fail_during("write", written.error());
    write->left.consume(written->size());
    write->left.empty() ? end_write() : write_on();
    sent(written->size());
  }

  void close_transport(byte_queue unsent) noexcept final {
    writing* const write = current_write();
    if (write != nullptr) write->left.consume(hub().cancel(*write).value_or("").size());
    hub().forget(source_);
    unlink();
    write_last(write != nullptr ? write->left.view() : "", std::move(unsent));
    if (write != nullptr) end_write();
    const os::descriptor closed{std::exchange(source_.native, -1)};
  }

  io_descriptor source_;
};

template <loop_like Loop>
result<stream> open_socket_stream(Loop& loop, os::descriptor socket, const origin& from) {
  return open_handle<stream, polled_stream>(loop, task_kind::stream, from, std::move(socket),
                                            io_descriptor::kind::socket, stream_traits{});
}

}  // namespace rondo::inline RONDO_ABI::detail
