#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <memory>
#include <optional>
#include <utility>

#include <rondo/async/send_outcome.hpp>
#include <rondo/core/scope.hpp>
#include <rondo/events/common_events.hpp>
#include <rondo/io/wait_line.hpp>
#include <rondo/worker/channel.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// False for a `loop_ref` or a scope, whose type does not tell.
template <class Loop>
concept has_timers_phase = Loop::template has_phase<phase::timers>;

/// A value on its way to the `message` listeners.
struct channel_delivery {
  void* value;
  bool shared;  // by several listeners
};

/// One loop's side of a pair of channels. It is the callback of a notifier, which gives it handles, scopes,
/// wake-ups, and an end when the loop is destroyed. As an operation it is its own next callback.
class channel_end : public handle_emitter<handle_listeners, channel_delivery, event::drain, event::end,
                                          event::error, event::exit>,
                    operation,
                    channel_reader {
 public:
  /// How many values a lap delivers, so that a flood starves nothing.
  static constexpr std::size_t most_in_a_lap = 1024;

  struct setup {
    io_hub* hub;
    std::size_t high_water_mark;
    bool has_timers;
  };

  channel_end(const channel_end&) = delete;
  channel_end& operator=(const channel_end&) = delete;

  /// Makes an `End` of `args` in a loop, `loop_ref` or scope, which then owns it.
  template <std::derived_from<channel_end> End, loop_like Loop, class... Args>
  static result<End*> open(Loop& loop, std::size_t high_water_mark, const origin& from, Args&&... args) {
    const result<io_hub*> hub = io_hub::for_listeners(loop);
    if (!hub) return hub.error();
    const setup with{*hub, high_water_mark, (*hub)->loop().io() != nullptr || has_timers_phase<Loop>};
    End* const made = make<End>(arena_blocks{loop.core().memory}, with, std::forward<Args>(args)...);
    if (made == nullptr) return errc::no_room;
    const notifier bell = loop.notifier(ticket{made}, from);
    if (!bell) return errc::no_room;
    channel_end& opened = *made;
    opened.bell_ = bell;
    opened.in_->open(opened, bell);
    opened.listeners_changed();
    return made;
  }

  static channel_end& of(task& slot) noexcept { return *object_at<ticket>(bytes_after(slot)).owned; }
  [[nodiscard]] const task_name& name() const noexcept { return bell_; }

  template <class Value>
  RONDO_INLINE send_status send(Value&& value) {
    if (!can_send()) [[unlikely]]
      return send_status::closed;
    out_->push(std::forward<Value>(value));
    if (++sent_ < look_at_) [[likely]]
      return send_status::accepted;
    return look_for_room();
  }

  void end() noexcept { end_with(channel::ended); }

  template <class T>
  promise<std::optional<T>> receive() {
    if (end_told_) return make_settled<std::optional<T>>(core(), [](auto& state) { state.fulfil(); });
    has_received_ = true;
    return receivers_.add<std::optional<T>, T>(*this);
  }

  /// Fulfilled once it is not congested.
  promise<void> room() {
    if (congested_ && !peer_gone()) return senders_.add<void>(*this);
    if (congested_) return rejected(*this, errc::closed);
    return resolved(*this);
  }

  [[nodiscard]] bool stop_requested() const noexcept { return (in_->news() & channel::stop) != 0; }
  [[nodiscard]] bool has_ref() const noexcept { return !unreferenced_; }
  void set_ref(bool wanted) noexcept {
    unreferenced_ = !wanted;
    listeners_changed();
  }

  void listeners_changed() noexcept final {
    if (deaf_ && wants_messages()) deaf_ = false, wake();
    const bool alive = !unreferenced_ && waits();
    if (std::exchange(keeps_alive_, alive) != alive) alive ? bell_.ref() : bell_.unref();
  }

  /// Has it look again at all that it waits for, in the next poll phase.
  void wake() const noexcept { bell_.notify(); }

  [[nodiscard]] loop_core& core() const noexcept { return hub().loop().core(); }

 protected:
  channel_end(const setup& with, channel& in, channel& out) noexcept
      : handle_emitter(*with.hub),
        operation([](operation& self, action what) {
          if (what == action::run) static_cast<channel_end&>(self).step();
        }),
        with_(with),
        in_(&in),
        out_(&out) {}
  ~channel_end() = default;

  /// Whether it has a reason to keep the loop alive.
  [[nodiscard]] virtual bool waits() noexcept = 0;
  /// Emits one of the events that follow the messages. False if none is due.
  virtual bool tell_next() = 0;
  /// Called once, as its notifier goes. No listener may be called.
  virtual void release() noexcept {}
  virtual void free() noexcept = 0;

  void close() const noexcept { bell_.cancel(); }

  void end_with(unsigned news) noexcept {
    ended_ = true;
    out_->tell(channel::ended | news);
  }

  // As of the start of this lap.
  [[nodiscard]] bool peer_gone() const noexcept { return (news_ & channel::gone) != 0; }
  [[nodiscard]] bool has_unread() const noexcept { return unread_ != 0; }

  [[nodiscard]] bool has_received() const noexcept { return has_received_; }
  [[nodiscard]] bool wants_messages() noexcept {
    return !end_told_ && (!receivers_.empty() || is_heard<channel_delivery>());
  }
  [[nodiscard]] bool wants_room() noexcept {
    return congested_ && !peer_gone() && (!senders_.empty() || is_heard<event::drain>());
  }

  /// True if a promise was waiting.
  bool reject_waits(const error& why) noexcept {
    const bool waited = !receivers_.empty() || !senders_.empty();
    receivers_.reject_all(why);
    senders_.reject_all(why);
    return waited;
  }

  /// Emits `end` if that is due.
  bool tell_end() {
    if (peer_gone()) senders_.reject_all(errc::closed);
    if (end_told_ || (news_ & channel::ended) == 0 || has_unread()) return false;
    end_told_ = true;
    receivers_.fulfil_all();
    emit<event::end>();
    return true;
  }

 private:
  struct leave {
    void operator()(channel_end* owned) const noexcept { owned->leave_loop(); }
  };

  struct ticket {
    explicit ticket(channel_end* made) noexcept : owned(made) {}
    void operator()() const noexcept { owned->begin_lap(); }

    std::unique_ptr<channel_end, leave> owned;
  };

  [[nodiscard]] bool can_send() const noexcept { return !ended_ && (in_->news() & channel::gone) == 0; }

  // A coroutine that sends for ever must be made to wait, or its loop would never hear of a stop.
  RONDO_NOINLINE send_status look_for_room() noexcept {
    if (congested_) return send_status::congested;
    if (const std::size_t taken = out_->taken(); sent_ - taken < with_.high_water_mark && !stop_requested()) {
      look_at_ = sent_ + (std::min)(with_.high_water_mark - (sent_ - taken), most_in_a_lap);
      return send_status::accepted;
    }
    congested_ = true;
    if (has_drained()) wake();
    listeners_changed();
    return send_status::congested;
  }

  /// Half is left, so that the reader has work while the writer wakes. If false, the reader will wake this.
  bool has_drained() noexcept {
    return out_->await_taken(sent_ - (std::min)(sent_, with_.high_water_mark / 2));
  }

  void begin_lap() noexcept {
    in_->look_ahead();
    news_ = in_->news();  // first, so that all which was sent before it is counted
    deaf_ = false;        // until the end of the lap, which looks again
    unread_ = in_->size();
    left_in_lap_ = (std::min)(unread_, most_in_a_lap);
    const bool short_run = unread_ > 1 && unread_ < (std::min)(most_in_a_lap, with_.high_water_mark) / 2;
    if (short_run) hub().loop().expect_more();
    drain_due_ = congested_ && has_drained();
    if (!linked()) go_on();
  }

  void go_on() noexcept { hub().loop().go_on_with(*this); }

  void step() {
    if (stop_requested()) [[unlikely]]
      return stop_loop();
    go_on();  // first, as a listener may throw
    ++holds_;
    const on_exit afterwards{[this] { let_go(); }};
    if (drain_due_) [[unlikely]]
      tell_drain();
    else if (left_in_lap_ != 0 && wants_messages())
      deliver_next();
    else
      end_lap();
  }

  void stop_loop() const noexcept {
    core().stop(1);  // Node's code
    wake();          // for any further run
  }

  void tell_drain() {
    drain_due_ = false;
    congested_ = false;
    senders_.fulfil_all();
    if (can_send()) emit<event::drain>();
  }

  void deliver_next() {
    ++taken_;
    --unread_;
    if (--left_in_lap_ == 0) report_taken();
    in_->deliver_next();
  }

  void take(void* value) final {
    if (!receivers_.empty()) return receivers_.fulfil_first(value);
    emit(channel_delivery{value, listener_count<channel_delivery>() > 1});
  }

  void report_taken() noexcept {
    if (in_->report_taken(taken_)) out_->wake_reader();
  }

  void end_lap() {
    if (std::exchange(left_in_lap_, 0) != 0) report_taken();
    if (tell_next()) return;
    unlink();
    deaf_ = !wants_messages() || !(rests() || in_->await_value());
    listeners_changed();
  }

  /// A wake-up keeps a loop alive, so an unref'd end that is being flooded asks for none. It looks again if
  /// the loop has a next lap anyway.
  bool rests() noexcept {
    const bool is_flooded = std::exchange(taken_at_rest_, taken_) != taken_ && (news_ & channel::ended) == 0;
    if (!unreferenced_ || !is_flooded || !with_.has_timers) return false;
    rest_.cancel();
    rest_ = hub().try_timeout(std::chrono::seconds{0}, [this] { wake(); }, {}).unref();
    return rest_.active();
  }

  void leave_loop() noexcept {
    unlink();
    in_->close();
    release();
    reject_waits(errc::cancelled);
    rest_.cancel();
    remove_listeners();
    let_go();
  }

  void let_go() noexcept {
    if (--holds_ == 0) free();
  }

  setup with_;
  channel* in_;
  channel* out_;
  notifier bell_;
  timer rest_;

  std::size_t sent_ = 0;
  std::size_t look_at_ = 0;  // there is room until this many are sent
  std::size_t taken_ = 0;
  std::size_t taken_at_rest_ = 0;
  std::size_t unread_ = 0;
  std::size_t left_in_lap_ = 0;
  unsigned news_ = 0;
  unsigned holds_ = 1;  // the ticket's
  bool congested_ = false;
  bool drain_due_ = false;
  bool ended_ = false;
  bool end_told_ = false;
  bool deaf_ = true;  // a value may wait, or come, with no wake-up
  bool has_received_ = false;
  bool unreferenced_ = false;
  bool keeps_alive_ = true;

  wait_line receivers_;
  wait_line senders_;
};

}  // namespace rondo::inline RONDO_ABI::detail
