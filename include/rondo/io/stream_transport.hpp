#pragma once

#include <cstddef>
#include <string_view>

#include <rondo/io/byte_queue.hpp>
#include <rondo/io/io_object.hpp>

namespace rondo::inline RONDO_ABI {
namespace event {

/// Bytes have arrived. They are valid during this call.
struct data {
  std::string_view bytes;
};
/// `end()` was called, and now all has been sent.
struct finish {};
/// Nothing has been read or written for as long as the idle timeout.
struct timeout {};

}  // namespace event

namespace detail {

struct stream_traits {
  bool reads = true;
  bool writes = true;
  bool batches = true;    // the small writes of one callback are sent together
  bool accepted = false;  // by a server
  bool half_open = false;
  bool shares_input = false;  // with other readers, as a terminal does
};

/// What the rules of a stream ask of a socket, a file or an HTTP body, which only moves bytes. It derives
/// from `stream_state`, and answers through that.
class stream_transport
    : public io_emitter<event::data, event::end, event::drain, event::finish, event::timeout> {
 public:
  /// -1 if the transport has none to show.
  [[nodiscard]] virtual int native_handle() const noexcept { return -1; }

 protected:
  explicit stream_transport(io_hub& hub) noexcept : io_emitter(hub) {}
  ~stream_transport() = default;

  /// An error that names its operation already is left as it is.
  void fail_during(std::string_view operation, const error& cause) noexcept {
    fail(cause.operation().empty() ? naming(cause, operation) : cause);
  }

  // None of these calls a listener. Any may `fail` the stream.

  /// One read, which ends in `received`.
  virtual void start_read() noexcept = 0;
  /// Nobody wants that read any more. The transport may end it with `keep`, or let it go on.
  virtual void stop_read() noexcept {}
  /// Sends what can be sent of the two without waiting, which may be nothing.
  virtual result<std::size_t> write_now(std::string_view first, std::string_view second) noexcept = 0;
  /// Sends all of these, and calls `sent` as it goes.
  virtual void start_write(byte_buffer bytes) noexcept = 0;
  /// All has been sent. Ends the writing side, and then, or at once, calls `has_shut_down`.
  virtual void shut_down() noexcept = 0;
  /// Lets go of everything. `unsent` was to follow whatever write is under way.
  virtual void close_transport(byte_queue unsent) noexcept = 0;
};

}  // namespace detail
}  // namespace rondo::inline RONDO_ABI
