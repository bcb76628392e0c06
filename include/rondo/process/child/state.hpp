#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <utility>

#include <rondo/async/deferred.hpp>
#include <rondo/base/chrono.hpp>
#include <rondo/events/common_events.hpp>
#include <rondo/io/polled_stream.hpp>
#include <rondo/process/child/launch.hpp>
#include <rondo/process/child/output.hpp>

namespace rondo::inline RONDO_ABI {

/// What one of a child's standard streams is connected to.
enum class stdio : unsigned char {
  pipe,     ///< A `stream` of this loop.
  inherit,  ///< This process's own.
  ignore,   ///< The null device.
};

/// It is a plain value.
struct spawn_options {
  stdio in = stdio::pipe;
  stdio out = stdio::pipe;
  stdio err = stdio::pipe;
  /// The child leads a session of its own, and is left running when its handle, scope or loop goes.
  bool detached = false;
};

namespace detail {

/// A child from its start until it has been reaped and its output has been heard.
class child_state : public io_emitter<event::exit>, private io_request {
 public:
  enum output_index : std::size_t { out, err, messages };

  child_state(io_hub& hub, origin from)
      : io_emitter(hub), io_request(kind::wait_readable, source_, &has_ended), origin_(from) {}

  /// All else that can fail comes before the program runs. `extra` become its descriptors from 3 on.
  result<> start(const command& program, const spawn_options& chosen, std::span<const int> extra) {
    if (!unheeded(ended()).valid()) return errc::no_room;
    result<os::new_process> spawned = spawn(program, chosen, extra);
    if (!spawned) return spawned.error();
    pid_ = os::id_of(*spawned);
    result<os::child_process> adopted = os::child_process::adopt(*std::move(spawned));
    if (!adopted) return explained(adopted.error());
    process_ = *std::move(adopted);
    detached_ = chosen.detached;
    source_.native = process_.native();
    hub().start(*this);
    set_active(true);
    for (child_output& each : outputs_) each.read_ahead();
    return {};
  }

  /// `close` will wait for `pipe` too.
  result<> attach(output_index index, const stream& pipe) {
    outputs_[index].attach(pipe);
    pipe_closed_[index] = pipe.on<event::close>([this](const event::close&) { proceed_soon(); });
    return pipe_closed_[index] ? result<>{} : errc::no_room;
  }

  /// And for `other`, for as long as that has events to emit.
  void follow(io_object& other) noexcept { followed_ = handle{other.slot()}; }

  [[nodiscard]] int pid() const noexcept { return pid_; }
  [[nodiscard]] promise<event::exit> ended() const noexcept { return ended_.promise(); }
  [[nodiscard]] const stream& input() const noexcept { return input_; }
  stream claim(output_index index) noexcept { return outputs_[index].claim(); }

  bool kill(int signal) const noexcept { return process_ && process_.send_signal(signal); }  // NOLINT

 protected:
  ~child_state() = default;

 private:
  static constexpr std::chrono::milliseconds longest_wait{500};

  // The child's ends are closed on return, which also leaves room for the pidfd.
  result<os::new_process> spawn(const command& program, const spawn_options& chosen,
                                std::span<const int> extra) {
    os::descriptor_plan plan;
    std::array<os::descriptor, 3> theirs;
    for (const stdio each : {chosen.in, chosen.out, chosen.err}) {
      const auto number = static_cast<std::size_t>(plan.count);
      if (each != stdio::pipe) {
        plan.add(each == stdio::inherit ? os::descriptor_plan::as_it_is : os::descriptor_plan::null_device);
        continue;
      }
      const result<stream> ours = open_pipe(theirs[number], number != 0);
      if (!ours) return ours.error();
      if (number == 0)
        input_ = *ours;
      else if (result<> attached = attach(number == 1 ? out : err, *ours); !attached)
        return attached.error();
      plan.add(theirs[number].native());
    }
    for (const int each : extra) plan.add(each);
    return child_launch::start(program, plan, chosen.detached);
  }

  result<stream> open_pipe(os::descriptor& theirs, bool we_read) {
    result<os::child_pipe> ends = os::open_child_pipe(we_read);
    if (!ends) return ends.error();
    theirs = std::move(ends->theirs);
    return open_beside<stream, polled_stream>(*this, task_kind::stream, origin_, std::move(ends->ours),
                                              io_descriptor::kind::other,
                                              stream_traits{.reads = we_read, .writes = !we_read});
  }

  static error explained(const error& cause) {
    if (cause != std::errc::no_child_process) return cause;
    return cause.because("the child's status is lost: SIGCHLD is ignored, or other code waits for any child");
  }

  static void has_ended(operation& request, action what) {
    if (what == action::run) static_cast<child_state&>(static_cast<io_request&>(request)).reap();
  }

  void reap() {
    const io_outcome ready = hub().collect(*this);
    const result<os::exit_status> reaped = ready ? process_.try_reap() : ready.error();
    if (!reaped && os::would_block(reaped.error())) return hub().start(*this);
    if (!reaped) return fail(explained(reaped.error()).during("wait for a child"));
    hub().forget(source_);
    process_ = {};
    status_ = {reaped->code, reaped->signal};
    input_.close();
    const auto held = hold();
    proceed_soon();
    emit(*status_);
  }

  static void has_overflowed(io_object& self) noexcept { static_cast<child_state&>(self).proceed_soon(); }

  [[nodiscard]] bool any_output(auto test) const {
    return std::any_of(outputs_.begin(), outputs_.end(), test);
  }

  // Output that was never asked for is kept while the user reads another, as that one may be next.
  void proceed() final {
    for (child_output& each : outputs_)
      if (each.has_lost()) each.discard();
    if (!status_) return;
    next_look_.cancel();
    if (followed_.has_ref() || any_output([](const child_output& each) { return each.is_in_use(); }))
      return look_again();
    if (!any_output([](const child_output& each) { return each.is_unclaimed(); })) {
      is_whole_ = true;
      return close();
    }
    for (child_output& each : outputs_) each.discard();
    look_again();
  }

  // A stream tells when it closes, but not when its reader walks away.
  void look_again() noexcept {
    set_active(!any_output([](const child_output& each) { return each.pipe().paused(); }));
    wait_ = (std::min)(2 * wait_, longest_wait);
    next_look_ = hub().try_timeout(wait_, [this] { proceed_soon(); }, origin_).unref();
    // Nothing else would tell that the one it follows is done, which it is about to be.
    if (!next_look_ && followed_.has_ref()) proceed_soon();
  }

  void release() noexcept final {
    next_look_.cancel();
    hub().forget(source_);
    if (process_) detached_ ? process_.reap_in_background() : process_.kill_and_reap();
    input_.close();
    for (const listener& each : pipe_closed_) each.cancel();
    for (child_output& each : outputs_) is_whole_ ? each.abandon() : each.pipe().close();
    if (is_whole_)
      ended_.resolve(*status_);
    else
      ended_.reject(failure().value_or(errc::cancelled));
  }

  os::child_process process_;
  io_descriptor source_{-1, io_descriptor::kind::other};
  origin origin_;
  deferred<event::exit> ended_{hub().loop()};
  std::optional<event::exit> status_;
  stream input_;
  std::array<child_output, 3> outputs_{
      {{has_overflowed, *this}, {has_overflowed, *this}, {has_overflowed, *this}}};
  std::array<listener, 3> pipe_closed_;
  handle followed_;
  timer next_look_;
  std::chrono::milliseconds wait_{1};
  int pid_ = 0;
  bool detached_ = false;
  bool is_whole_ = false;
};

}  // namespace detail
}  // namespace rondo::inline RONDO_ABI
