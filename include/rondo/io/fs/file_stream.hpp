#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include <rondo/base/chrono.hpp>
#include <rondo/io/fs/blocking_file.hpp>
#include <rondo/io/stream.hpp>
#include <rondo/os/path.hpp>

namespace rondo::inline RONDO_ABI {
namespace fs {

struct read_stream_options {
  std::uint64_t start = 0;
  std::uint64_t length = (std::numeric_limits<std::uint64_t>::max)();  // it ends after so many bytes
};

struct write_stream_options {
  bool append = false;  // or else the file is emptied
  bool exclusive = false;
  unsigned permissions = 0666;
};

}  // namespace fs

namespace detail {

/// The pool's side of a file stream. One job at a time uses it, and may outlive the stream.
/// `operation_would_block` means that the call should be made again.
struct streamed_file {
  // Worth a trip to the pool, and still in the cache when the listener looks.
  static constexpr std::size_t chunk_bytes = std::size_t{256} << 10U;

  /// Without O_NONBLOCK a FIFO or a device could hold the pool's thread for ever.
  result<> open() {
    result<blocking_file> opened =
        given.native() >= 0 ? blocking_file::adopt(std::move(given))
                            : blocking_file::open(path.text(), flags | os::never_waiting, creation);
    if (opened) return file = *std::move(opened), result<>{};
    if (opened.error() == std::errc::no_such_device_or_address && is_fifo())
      return std::errc::operation_would_block;
    return opened.error();
  }

  result<std::string_view> read() {
    if (chunk == nullptr) chunk = std::make_unique_for_overwrite<char[]>(chunk_bytes);
    const auto most = static_cast<std::size_t>(std::min<std::uint64_t>(range.length, chunk_bytes));
    const file_offset offset = range.start != 0 ? file_offset{range.start} : file_offset{};
    const result<std::size_t> count = file.read_some({chunk.get(), most}, offset);
    if (!count) return count.error();
    range.length -= *count;
    if (offset) range.start += *count;
    return std::string_view{chunk.get(), *count};
  }

  /// How many of the unwritten bytes the file took.
  [[nodiscard]] result<std::size_t> write() const noexcept {
    std::string_view left = unwritten->view();
    if (const result<> done = file.write(left); !done && !os::would_block(done.error())) return done.error();
    return unwritten->size() - left.size();
  }

  [[nodiscard]] bool is_fifo() const noexcept {
    return os::status(path.text(), os::links::follow).value_or(fs::file_status{}).type == fs::file_type::fifo;
  }

  fs::path_name path;
  int flags = O_RDONLY;
  fs::create_options creation{};
  fs::read_stream_options range{};  // what is left of it
  os::descriptor given{};           // in the place of opening the path
  blocking_file file{};
  std::unique_ptr<char[]> chunk{};
  std::optional<byte_buffer> unwritten{};
};

/// The transport of a file that is read, or written, on the pool. Where a FIFO or a device would block, the
/// loop's poller does the waiting.
class file_stream : public stream_state, private io_request {
 public:
  file_stream(io_hub& hub, std::shared_ptr<streamed_file> shared, const origin& from) noexcept
      : stream_state(hub, {.reads = shared->flags == O_RDONLY, .writes = shared->flags != O_RDONLY}),
        io_request(shared->flags == O_RDONLY ? kind::wait_readable : kind::wait_writable, source_, &is_ready),
        shared_(std::move(shared)),
        from_(from) {}

  void begin() noexcept {
    // Room for several chunks, so that a pipe reads the next while the last is being written.
    if (!reads()) set_high_water_mark(4 * streamed_file::chunk_bytes);
    if (is_open()) open_file();
  }

 protected:
  ~file_stream() = default;

 private:
  enum class wish : unsigned char { nothing, read, write, close };

  void start_read() noexcept final { want(wish::read); }
  result<std::size_t> write_now(std::string_view /*first*/, std::string_view /*second*/) noexcept final {
    return 0U;
  }
  void start_write(byte_buffer all) noexcept final {
    queued_.emplace(std::move(all));
    want(wish::write);
  }
  void shut_down() noexcept final { want(wish::close); }

  void close_transport(byte_queue /*unsent*/) noexcept final {
    job_.cancel();
    next_open_.cancel();
    stop_polling();
    queued_.reset();
    shared_.reset();
  }

  void want(wish wanted) noexcept {
    wish_ = wanted;
    go_on();
  }

  void go_on() noexcept {
    if (!is_open() || busy_ || started() || next_open_.active()) return;
    switch (wish_) {
      case wish::nothing:
        return;
      case wish::read:
        if (must_wait_) return wait();
        return on_pool("read", [](streamed_file& it) { return it.read(); }, &file_stream::has_read);
      case wish::write:
        if (must_wait_) return wait();
        if (queued_) shared_->unwritten.emplace(*std::exchange(queued_, std::nullopt));
        return on_pool("write", [](streamed_file& it) { return it.write(); }, &file_stream::has_written);
      case wish::close:
        stop_polling();
        return on_pool("close", [](streamed_file& it) { return it.file.close(); }, &file_stream::has_closed);
    }
  }

  /// Until `then` has returned this job keeps the chunk, and no other starts: a listener may be looking at
  /// it.
  template <class T>
  void on_pool(const char* name, std::invocable<streamed_file&> auto call,
               void (file_stream::*then)(const result<T>&)) noexcept {
    busy_ = true;
    const auto job = [name, call, shared = shared_] { return with_path(call(*shared), name, shared->path); };
    const auto done = [this, then](const result<T>& got) {
      const auto held = hold();
      const on_exit afterwards{[this] { busy_ = false, go_on(); }};
      got || os::would_block(got.error()) ? (this->*then)(got) : fail(got.error());
    };
    keep_or_fail(job_, [&] { return hub().loop().queue_work(job, done, from_); });
  }

  template <class Handle>
  void keep_or_fail(Handle& kept, std::invocable auto start) noexcept {
    const result<Handle> made = capture(start);
    if (!made || !*made) return fail(made ? errc::no_room : made.error());
    kept = *made;
  }

  void open_file() noexcept {
    on_pool("open", [](streamed_file& it) { return it.open(); }, &file_stream::has_opened);
  }

  void has_opened(const result<>& opened) {
    if (!opened) return open_later();
    // Until its first writer comes, reading a FIFO would look like its end.
    must_wait_ = reads() && shared_->file.at_first.type == fs::file_type::fifo;
  }

  /// No event tells that a FIFO has got its reader, or that another process has given up its lease.
  void open_later() noexcept {
    keep_or_fail(next_open_, [this] {
      return hub().loop().set_timeout(between_opens_, [this] { open_file(); }, from_).unref();
    });
    between_opens_ = (std::min)(2 * between_opens_, std::chrono::milliseconds{100});
  }

  void has_read(const result<std::string_view>& got) {
    must_wait_ = !got;
    if (!got) return;
    wish_ = wish::nothing;
    received(got);
  }

  void has_written(const result<std::size_t>& count) {
    shared_->unwritten->consume(*count);
    must_wait_ = !shared_->unwritten->empty();
    if (!must_wait_) wish_ = wish::nothing;
    if (*count != 0) sent(*count);
  }

  void has_closed(const result<>& closed) {
    wish_ = wish::nothing;
    closed ? has_shut_down() : fail(closed.error());
  }

  void wait() noexcept {
    source_.native = shared_->file.native();
    hub().start(*this);
  }

  static void is_ready(operation& request, action what) {
    if (what == action::destroy) return;
    auto& self = static_cast<file_stream&>(static_cast<io_request&>(request));
    const auto held = self.hold();
    const io_outcome ready = self.hub().collect(self);
    if (!ready && !os::would_block(ready.error()))
      return self.fail(naming(ready.error(), "wait for", self.shared_->path.text()));
    self.must_wait_ = !ready;
    self.go_on();
  }

  void stop_polling() noexcept {
    if (source_.native >= 0) hub().forget(source_);
    source_.native = -1;
  }

  io_descriptor source_{-1, io_descriptor::kind::other};
  std::shared_ptr<streamed_file> shared_;
  std::optional<byte_buffer> queued_;  // until no job is using the shared part
  work job_;
  timer next_open_;
  std::chrono::milliseconds between_opens_{1};
  origin from_;
  wish wish_ = wish::nothing;
  bool busy_ = false;
  bool must_wait_ = false;
};

template <loop_like Loop>
result<stream> open_file_stream(Loop& loop, streamed_file what, const origin& from) {
  return open_handle<stream, file_stream>(loop, task_kind::stream, from,
                                          std::make_shared<streamed_file>(std::move(what)), from);
}

/// A stream that reads an open file from its position, and owns the descriptor. Errors call it `name`.
template <loop_like Loop>
result<stream> read_stream_of(Loop&& loop, os::descriptor file, fs::path_name name, origin from = {}) {
  return open_file_stream(loop, {.path = std::move(name), .given = std::move(file)}, from);
}

}  // namespace detail

namespace fs {

/// A stream that reads a file. The pool opens it, so a missing file is an error of the stream. The result is
/// an error only if the loop can have no stream.
template <loop_like Loop>
result<stream> open_read_stream(Loop&& loop, path_name path, read_stream_options options = {},
                                origin from = {}) {
  return detail::open_file_stream(loop, {.path = std::move(path), .range = options}, from);
}

/// The same for writing. `end()` writes all and closes the file; `close()` drops what is not yet written.
template <loop_like Loop>
result<stream> open_write_stream(Loop&& loop, path_name path, write_stream_options options = {},
                                 origin from = {}) {
  return detail::open_file_stream(loop,
                                  {.path = std::move(path),
                                   .flags = O_WRONLY | O_CREAT | (options.append ? O_APPEND : O_TRUNC),
                                   .creation = {options.exclusive, options.permissions}},
                                  from);
}

}  // namespace fs
}  // namespace rondo::inline RONDO_ABI
