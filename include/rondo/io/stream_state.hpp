#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include <rondo/base/chrono.hpp>
#include <rondo/io/stream_outbox.hpp>
#include <rondo/io/stream_reader.hpp>
#include <rondo/io/stream_transport.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// The rules of a stream. A subclass is its transport, and only moves bytes.
///
/// Each call changes some state and ends in `update`, which works out what to do about it. Listeners are
/// called only from `received`, `sent` and `proceed`, one event at a time.
class stream_state : public stream_transport {
 public:
  static constexpr std::size_t default_high_water_mark = 65536;

  [[nodiscard]] bool writable() const noexcept { return is_open() && output_ == output::open; }
  [[nodiscard]] bool readable() const noexcept { return is_open() && input_ != input::ended; }
  [[nodiscard]] bool is_two_way() const noexcept { return two_way_; }
  [[nodiscard]] bool finished() const noexcept { return output_ == output::ended; }
  [[nodiscard]] bool awaits_drain() const noexcept { return awaits_drain_; }
  [[nodiscard]] bool paused() const noexcept { return paused_; }
  [[nodiscard]] std::size_t queued() const noexcept { return outbox_ != nullptr ? outbox_->queued() : 0; }

  /// False if the caller should wait, or if that has closed the stream. It must be `writable`.
  bool write(std::string_view bytes) noexcept {
    if (outbox_ == nullptr && !make_part(outbox_, *this)) return false;
    outbox& out = *outbox_;
    hub().flush_soon(out);
    out.this_turn += bytes.size();
    const std::size_t mark = extras_ != nullptr ? extras_->high_water_mark : default_high_water_mark;
    const bool waits = out.in_flight != 0 || (batches_ && out.gathers(bytes.size(), mark));
    if (!(waits ? store(out.waiting, bytes) : send(out.waiting.last(), bytes))) return false;
    if (!out.is_congested(mark)) return true;
    awaits_drain_ = true;
    return false;
  }

  void end() noexcept {
    if (output_ == output::open) output_ = output::ending;
    update();
  }

  void set_paused(bool wanted) noexcept {
    paused_ = wanted;
    update();
  }

  void allow_half_open(bool allowed) noexcept {
    half_open_ = allowed;
    update();
  }

  void set_high_water_mark(std::size_t bytes) noexcept {
    if (need_extras()) extras_->high_water_mark = std::max<std::size_t>(bytes, 1);
  }

  void set_idle_timeout(std::chrono::nanoseconds limit, const origin& from) {
    if (!need_extras()) return;
    extras_->idle.cancel();
    if (limit.count() <= 0) return;
    extras_->idle = hub().loop().set_interval(limit, [this] { time_out(); }, from).unref();
    if (!extras_->idle) fail(errc::no_room);
  }

  /// A pipe holds its source back while its destination is congested.
  void stall(bool stalled) noexcept {
    if (!need_extras()) return;
    extras_->stalls = stalled ? extras_->stalls + 1 : extras_->stalls - 1;
    update();
  }

  /// While a pipe or a coroutine writes to it, the peer's end does not end it.
  void add_writer() noexcept { ++writers_; }
  void drop_writer() noexcept {
    --writers_;
    update();
  }
  /// With the last of those it ends, unless something else is reading it.
  void drop_owner() noexcept {
    if (writers_ == 1 && reader_ == nullptr && !is_heard<event::data>()) {
      unwanted_input_ = true;
      if (output_ == output::open) output_ = output::ending;
    }
    drop_writer();
  }

  /// For a new reader: these bytes come first, and it will hear of the end even if the last one has.
  void put_back(std::string_view bytes) noexcept {
    if (!need_extras()) return;
    if (input_ == input::ended) input_ = input::exhausted;
    const byte_buffer later{std::move(extras_->backlog)};
    if (const result<> room = extras_->backlog.reserve(bytes.size() + later.size()); !room)
      return fail(room.error());
    if (store(extras_->backlog, bytes) && store(extras_->backlog, later.view())) update();
  }

  void start_reading(stream_reader& reader) noexcept {
    if (reader_ != nullptr) return reader.refuse(naming(std::errc::operation_in_progress, "read"));
    reader_ = &reader;
    note_consumer();
    serve_reader();
    update();
  }
  void stop_reading(const stream_reader& reader) noexcept {
    if (reader_ != &reader) return;
    reader_ = nullptr;
    update();
  }

  void listeners_changed() noexcept final {
    if (is_heard<event::data>()) note_consumer();
    update();
  }

 protected:
  stream_state(io_hub& hub, stream_traits traits) noexcept
      : stream_transport(hub),
        input_(traits.reads ? input::open : input::ended),
        output_(traits.writes ? output::open : output::ended),
        half_open_(traits.half_open || !traits.reads),
        batches_(traits.batches),
        unwanted_input_(traits.accepted),
        looks_for_end_(traits.reads && traits.writes && !traits.shares_input),
        two_way_(traits.reads && traits.writes) {}
  ~stream_state() = default;

  // What a transport says.

  /// No bytes are the end. `operation_would_block` only has the read started again.
  RONDO_INLINE void received(const io_outcome& got) {
    const auto held = hold();
    if (got && !got->empty() && !has_backlog() && is_flowing()) [[likely]] {
      const on_exit afterwards{[this]() RONDO_INLINE_LAMBDA { read_on(); }};
      reading_ = false;
      touch();
      return emit(event::data{*got});
    }
    const on_exit afterwards{[this] { update(); }};
    keep(got);
    if (is_open() && input_ == input::exhausted && is_end_due()) tell_end();
  }

  /// As `received`, but it calls no listener. `errc::cancelled` is no failure.
  void keep(const io_outcome& got) noexcept {
    reading_ = false;
    if (!got) {
      const bool harmless = got.error() == errc::cancelled || got.error() == std::errc::operation_would_block;
      return harmless ? void() : fail_during("read", got.error());
    }
    touch();
    if (got->empty()) input_ = input::exhausted;
    if (has_backlog() && !store(extras_->backlog, *got)) return;
    if (has_backlog()) return serve_reader();
    const std::string_view rest = got->substr(offer(*got));
    if (!rest.empty() && !is_discarding() && need_extras()) store(extras_->backlog, rest);
  }

  void sent(std::size_t count) {
    const auto held = hold();
    const on_exit afterwards{[this] { update(); }};
    touch();
    outbox_->in_flight -= count;
    while (outbox_->is_ready())
      if (byte_buffer first = outbox_->waiting.take_first(); !send(first, {})) return;
    if (is_drain_due()) tell_drain();
  }

  void has_shut_down() noexcept {
    output_ = output::shut;
    update();
  }

  /// From `start_read` until `received` or `keep`.
  [[nodiscard]] bool is_reading() const noexcept { return reading_; }
  /// Whether a transport may read again in this lap. Every 16th time it may not, so that the lap ends.
  [[nodiscard]] bool may_read_on() noexcept { return ++reads_in_a_row_ != 0; }

  /// A transport may keep its record of the write that is under way here, where it costs an idle stream
  /// nothing.
  [[nodiscard]] operation* write_record() const noexcept {
    return outbox_ != nullptr ? outbox_->record : nullptr;
  }
  void set_write_record(operation* record) noexcept { outbox_->record = record; }

 private:
  // At `read_to_end` a read has been told of the end. It is acted on later, so that its coroutine can write.
  enum class input : unsigned char { open, exhausted, read_to_end, ended };
  enum class output : unsigned char { open, ending, shutting, shut, ended };

  // An idle connection has neither of these two parts.
  struct outbox : operation, stream_outbox {
    explicit outbox(stream_state& of) noexcept
        : operation([](operation& self, action) { static_cast<outbox&>(self).stream->flush(); }),
          stream_outbox(of.hub().memory()),
          stream(&of) {}

    stream_state* stream;
  };

  struct extras {
    explicit extras(arena& memory) noexcept : backlog(memory) {}

    byte_buffer backlog;  // read, and not yet delivered
    timer idle;
    std::size_t high_water_mark = default_high_water_mark;
    std::size_t stalls = 0;
  };

  template <class Part>
  RONDO_INLINE bool make_part(Part*& part, auto& argument) noexcept {
    const result<Part*> made = hub().create<Part>(argument);
    if (made) part = *made;
    if (!made) fail(made.error());
    return made.has_value();
  }
  bool need_extras() noexcept {
    return extras_ != nullptr || (is_open() && make_part(extras_, hub().memory()));
  }

  bool store(auto& buffer, std::string_view bytes) noexcept {
    const result<> stored = buffer.append(bytes);
    if (!stored) fail(stored.error());
    return stored.has_value();
  }

  void touch() noexcept {
    if (extras_ != nullptr) extras_->idle.refresh();
  }

  void time_out() {
    const auto held = hold();
    if (!is_heard<event::timeout>()) return fail(naming(std::errc::timed_out, "idle timeout"));
    emit<event::timeout>();
  }

  [[nodiscard]] bool has_backlog() const noexcept { return extras_ != nullptr && !extras_->backlog.empty(); }
  [[nodiscard]] RONDO_INLINE bool is_flowing() noexcept {
    return !paused_ && reader_ == nullptr && (extras_ == nullptr || extras_->stalls == 0) &&
           is_heard<event::data>();
  }
  /// Or a connection that was answered without being read would never see its peer's end, and never close.
  [[nodiscard]] bool is_discarding() const noexcept {
    return unwanted_input_ && !paused_ && output_ != output::open && writers_ == 0;
  }
  /// Likewise, a socket that nothing reads yet looks one read ahead once its end matters.
  [[nodiscard]] bool is_looking_for_end() noexcept {
    return looks_for_end_ && !paused_ && writers_ == 0 &&
           (output_ != output::open || is_heard<event::end>() || is_heard<event::close>());
  }
  [[nodiscard]] bool takes_input() noexcept {
    return is_flowing() || is_discarding() || is_looking_for_end();
  }
  [[nodiscard]] bool is_end_due() noexcept {
    return input_ == input::read_to_end || (input_ == input::exhausted && !has_backlog() && takes_input());
  }
  [[nodiscard]] bool is_drain_due() const noexcept { return awaits_drain_ && queued() == 0; }
  /// Whether `proceed` has something to tell.
  [[nodiscard]] bool is_event_due() noexcept {
    return is_drain_due() || output_ == output::shut || is_end_due() || (has_backlog() && is_flowing());
  }

  void note_consumer() noexcept { unwanted_input_ = looks_for_end_ = false; }

  /// How many of the bytes a waiting read has used.
  std::size_t offer(std::string_view bytes) noexcept {
    if (reader_ == nullptr) return 0;
    stream_reader* const reader = std::exchange(reader_, nullptr);
    const bool at_end = input_ != input::open;
    const bool tells_end = at_end && (bytes.empty() || reader->reads_to_end());
    const std::optional<std::size_t> used = reader->take(bytes, at_end);
    if (!used) return (reader_ = reader)->gather(bytes);
    if (tells_end && used == bytes.size() && input_ == input::exhausted) input_ = input::read_to_end;
    return *used;
  }

  void serve_reader() noexcept {
    if (!has_backlog() && input_ == input::open) return;
    const std::size_t used = offer(has_backlog() ? extras_->backlog.view() : std::string_view{});
    if (used != 0) extras_->backlog.consume(used);  // a read that gives bytes back may fail the stream
  }

  /// False if the stream has failed.
  RONDO_INLINE bool send(byte_buffer& waiting, std::string_view more) noexcept {
    const result<std::size_t> written = write_now(waiting.view(), more);
    if (!is_open()) [[unlikely]]
      return false;
    if (!written || *written != waiting.size() + more.size()) [[unlikely]]
      return send_rest(written, waiting, more);
    if (*written != 0) touch();
    waiting.clear();
    return true;
  }

  RONDO_NOINLINE bool send_rest(const result<std::size_t>& written, byte_buffer& waiting,
                                std::string_view more) noexcept {
    if (!written && written.error() != std::errc::operation_would_block)
      return fail_during("write", written.error()), false;
    const std::size_t count = written.value_or(0U);
    if (count != 0) touch();
    const std::size_t of_waiting = (std::min)(count, waiting.size());
    waiting.consume(of_waiting);
    if (!store(waiting, more.substr(count - of_waiting))) return false;
    outbox_->in_flight = waiting.size();
    start_write(std::move(waiting));
    return is_open();
  }

  void flush() noexcept {
    outbox_->this_turn = 0;
    if (outbox_->is_ready() && !send(outbox_->waiting.last(), {})) return;
    const bool only_reads_now = reading_ && output_ == output::open && !awaits_drain_ && queued() == 0;
    only_reads_now ? drop_outbox() : update();
  }

  void drop_outbox() noexcept { unmake(hub().blocks(), *std::exchange(outbox_, nullptr)); }

  /// `update` after a `data` event. Whatever else a listener has changed has been seen to.
  RONDO_INLINE void read_on() noexcept {
    if (!reading_ && input_ == input::open && is_open() && !has_backlog() && is_flowing()) [[likely]] {
      reading_ = true;
      start_read();
      if (reading_) return;
    }
    update();
  }

  void tell_drain() {
    awaits_drain_ = false;
    emit<event::drain>();
  }

  void tell_end() {
    input_ = input::ended;
    add_writer();  // a listener may still write
    const on_exit told{[this] { drop_writer(); }};
    emit<event::end>();
  }

  void proceed() final {
    const on_exit afterwards{[this] { update(); }};
    if (is_drain_due()) return tell_drain();
    if (output_ == output::shut) {
      output_ = output::ended;
      return emit<event::finish>();
    }
    if (is_end_due()) return tell_end();
    if (!has_backlog() || !is_flowing()) return;
    const byte_buffer delivered{std::move(extras_->backlog)};
    emit(event::data{delivered.view()});
  }

  void update() noexcept {
    if (!is_open()) return;
    if (outbox_ != nullptr && !outbox_->linked() && queued() == 0) drop_outbox();
    if (begin_to_shut_down()) return update();
    if (output_ == output::shut && !awaits_drain_ && !is_heard<event::finish>()) output_ = output::ended;
    if (input_ == input::ended && output_ == output::ended) return close();
    const bool wants_input = update_reading();
    if (is_event_due()) proceed_soon();
    set_active(wants_input || queued() != 0 || output_ == output::shutting);
  }

  /// True if it was time to, which may have closed the stream.
  bool begin_to_shut_down() noexcept {
    if (input_ == input::ended && output_ == output::open && !half_open_ && writers_ == 0)
      output_ = output::ending;
    if (output_ != output::ending || queued() != 0) return false;
    output_ = output::shutting;
    shut_down();
    return true;
  }

  /// Starts or stops the transport's read. True if input is wanted.
  bool update_reading() noexcept {
    if (has_backlog() && is_discarding()) extras_->backlog.clear();
    const bool wanted = input_ == input::open && (reader_ != nullptr || (!has_backlog() && takes_input()));
    if (wanted && !reading_) reading_ = true, start_read();
    if (!wanted && reading_) stop_read();
    return wanted;
  }

  void release() noexcept final {
    close_transport(outbox_ != nullptr ? std::move(outbox_->waiting) : byte_queue{hub().memory()});
    if (outbox* const out = std::exchange(outbox_, nullptr)) out->unlink(), unmake(hub().blocks(), *out);
    if (extras* const more = std::exchange(extras_, nullptr))
      more->idle.cancel(), unmake(hub().blocks(), *more);
    if (reader_ != nullptr) std::exchange(reader_, nullptr)->refuse(failure().value_or(errc::cancelled));
  }

  input input_ : 2;
  output output_ : 3;
  bool half_open_ : 1;
  bool batches_ : 1;
  bool unwanted_input_ : 1;
  bool looks_for_end_ : 1;
  bool two_way_ : 1;
  bool paused_ : 1 = false;
  bool reading_ : 1 = false;
  bool awaits_drain_ : 1 = false;
  unsigned char reads_in_a_row_ : 4 = 0;
  std::uint32_t writers_ : 24 = 0;
  outbox* outbox_ = nullptr;
  extras* extras_ = nullptr;
  stream_reader* reader_ = nullptr;
};

}  // namespace rondo::inline RONDO_ABI::detail
