#pragma once

#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include <rondo/io/fs/file_stream.hpp>
#include <rondo/io/polled_stream.hpp>
#include <rondo/os/terminal.hpp>

namespace rondo::inline RONDO_ABI {

enum class stream_direction : unsigned char { as_opened, read, write };

namespace detail {

/// What a descriptor is, and how a stream is to treat it.
struct attachment {
  enum class kind : unsigned char { socket, pipe, terminal, device, file };

  /// Finds out, and keeps a pipe or terminal from blocking if it can.
  static result<attachment> prepare(const os::descriptor& owned, stream_direction wanted) {
    const result<os::open_mode> mode = os::mode_of(owned.native());
    if (!mode) return mode.error();
    const result<os::file_status> found = os::status(owned.native());
    if (!found) return found.error();
    if (found->is_directory()) return std::errc::is_a_directory;
    attachment made{.sort = kind_of(found->type, owned.native()),
                    .reads = mode->reads && wanted != stream_direction::write,
                    .writes = mode->writes && wanted != stream_direction::read};
    if (!made.reads && !made.writes)
      return error{std::errc::bad_file_descriptor}.because("it is not open for that direction");
    if (made.sort == kind::file && made.reads && made.writes)
      return error{std::errc::invalid_argument}.because("a file is read or written: give a stream_direction");
    const bool can_reopen = made.sort == kind::pipe || made.sort == kind::terminal;
    made.blocks = made.sort == kind::file || (mode->blocks && made.sort != kind::socket &&
                                              !(can_reopen && os::stop_blocking(owned, *mode)));
    return made;
  }

  static kind kind_of(os::file_type type, int native) noexcept {
    if (type == os::file_type::socket) return kind::socket;
    if (type == os::file_type::fifo) return kind::pipe;
    if (type == os::file_type::regular || type == os::file_type::block_device) return kind::file;
    return os::is_terminal(native) ? kind::terminal : kind::device;
  }

  kind sort = kind::device;
  bool reads = false;
  bool writes = false;
  bool blocks = false;
  bool is_standard = false;  // the process goes on using it, and no output may be held back or dropped
};

/// The transport of a descriptor that Rondo did not open. Where that blocks, so does a write; a read follows
/// readiness.
class attached_stream : public polled_stream, public process_wide::chain_link<attached_stream> {
 public:
  attached_stream(io_hub& hub, os::descriptor owned, attachment to) noexcept
      : polled_stream(
            hub, std::move(owned),
            to.sort == attachment::kind::socket ? io_descriptor::kind::socket : io_descriptor::kind::other,
            {.reads = to.reads,
             .writes = to.writes,
             .batches = !to.is_standard,
             .shares_input = to.sort == attachment::kind::terminal}),
        to_(to) {}

  void begin() {
    if (to_.sort != attachment::kind::terminal) return;
    terminals* const all = hub().shared<terminals>();
    all != nullptr ? all->add(*this) : fail(errc::no_room);
  }

  /// Null unless `named` is an open terminal.
  static attached_stream* terminal_behind(const stream& named) {
    const terminals* const all = named.is_open() ? named.state()->hub().shared<terminals>() : nullptr;
    if (all == nullptr) return nullptr;
    return all->find([&](const attached_stream& each) { return &each == named.state(); });
  }

  result<> set_raw(bool wanted) {
    if (!wanted) return raw_ != nullptr ? raw_->leave() : result<>{};
    if (raw_ == nullptr) raw_ = make<os::raw_mode>(hub().blocks());
    return raw_ != nullptr ? raw_->enter(native_handle()) : errc::no_room;
  }

 protected:
  ~attached_stream() {
    unchain();
    if (raw_ != nullptr) unmake(hub().blocks(), *raw_);
  }

 private:
  using terminals = process_wide::chain<attached_stream>;

  /// Where it blocks all is written now, even if a signal cuts a call short, so that no later write
  /// overtakes.
  result<std::size_t> write_now(std::string_view first, std::string_view second) noexcept final {
    if (!to_.blocks) return polled_stream::write_now(first, second);
    result<> done = write_all(first);
    if (done) done = write_all(second);
    if (!done) return done.error();
    return first.size() + second.size();
  }

  /// Closing would not tell the peer of a socket that has another descriptor somewhere.
  void shut_down() noexcept final {
    const result<> done =
        is_socket() && !to_.is_standard ? os::shut_down_writing(native_handle()) : result<>{};
    done ? has_shut_down() : fail_during("shutdown", done.error());
  }

  void write_last(std::string_view under_way, byte_queue waiting) noexcept final {
    if (!to_.is_standard)
      polled_stream::write_last(under_way, std::move(waiting));
    else if (write_all(under_way))
      while (!waiting.empty() && write_all(waiting.take_first().view())) continue;
    if (raw_ != nullptr) (void)raw_->leave();
  }

  result<> write_all(std::string_view left) noexcept {
    while (!left.empty()) {
      const result<std::size_t> count =
          to_.sort == attachment::kind::file || !(os::pipes_tell_of_room || is_socket())
              ? os::write_blocking(native_handle(), left)
              : polled_stream::write_now(left, {});
      if (!count && !os::would_block(count.error())) return count.error();
      if (result<> ready = count ? result<>{} : os::wait_until_writable(native_handle()); !ready)
        return ready;
      left.remove_prefix(count.value_or(0U));
    }
    return {};
  }

  attachment to_;
  os::raw_mode* raw_ = nullptr;
};

/// Errors of a file call it `name`.
template <loop_like Loop>
result<stream> open_attached(Loop& loop, os::descriptor owned, attachment to, std::string_view name,
                             const origin& from) {
  if (to.sort == attachment::kind::file && to.reads)
    return read_stream_of(loop, std::move(owned), name, from);
  return open_handle<stream, attached_stream>(loop, task_kind::stream, from, std::move(owned), to);
}

}  // namespace detail

/// A stream on a socket, pipe, terminal, device or file. It takes over `descriptor`, which is closed with the
/// stream, or at once if the result is an error. It changes no flag that another process may share.
template <loop_like Loop>
result<stream> open_stream(Loop&& any_loop, int descriptor,
                           stream_direction direction = stream_direction::as_opened, origin from = {}) {
  os::descriptor owned{descriptor};
  const std::string name = "descriptor " + std::to_string(descriptor);
  const result<> kept = os::close_on_exec(descriptor);
  const result<detail::attachment> to = kept ? detail::attachment::prepare(owned, direction) : kept.error();
  if (!to) return to.error().during("open stream", name);
  return detail::open_attached(any_loop, std::move(owned), *to, name, from);
}

}  // namespace rondo::inline RONDO_ABI
