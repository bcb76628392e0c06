#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <list>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include <rondo/base/chrono.hpp>
#include <rondo/io/net/server.hpp>
#include <rondo/os/posix/handover.hpp>
#include <rondo/process/cluster/protocol.hpp>

namespace rondo::inline RONDO_ABI {
namespace event {

/// A cluster's worker has joined, and gets connections from now on.
struct worker_online {
  forked_child worker;
};

/// A cluster's worker has ended.
struct worker_exit {
  forked_child worker;
  exit status;
  bool was_online;   ///< If not, another would probably fail too.
  bool was_retired;  ///< The primary had asked it to leave.
};

}  // namespace event

namespace cluster {

enum class distribution : bool {
  in_turn,  ///< The primary accepts, and hands each connection to the free worker that has waited longest.
  shared,   ///< The workers accept from one socket. It costs less, and is less even.
};

/// It is a plain value.
struct options {
  /// Zero is one for each processor.
  unsigned workers = 0;
  cluster::distribution distribution = distribution::in_turn;
  /// How long a worker that was asked to leave has, before SIGKILL.
  std::chrono::duration<double> grace = std::chrono::seconds{30};
};

}  // namespace cluster

namespace detail {

/// The primary of a cluster. Whatever happens changes a member and ends in `update`.
class cluster_state : public io_emitter<event::worker_online, event::worker_exit> {
 public:
  cluster_state(io_hub& hub, const server& listening, const command& program, const cluster::options& chosen,
                origin from)
      : io_emitter(hub),
        server_(listening),
        address_(listening.address()),
        program_(program.with_env(cluster_variable, chosen.distribution == cluster::distribution::shared
                                                        ? cluster_protocol::shared
                                                        : cluster_protocol::in_turn)),
        options_(chosen),
        origin_(from) {}

  result<> start() {
    const bool heard =
        listening_.on<event::close>(server_, [this](const event::close&) { wind_down(); }) &&
        listening_.on<event::error>(server_, [this](const error& why) { report_error(why); }) &&
        (options_.distribution == cluster::distribution::shared ||
         listening_.on<event::connection>(server_,
                                          [this](const event::connection& next) { accepted(next); }));
    if (!heard) return errc::no_room;
    for (unsigned left = options_.workers != 0 ? options_.workers : os::usable_cores(); left > 0; --left)
      if (const result<forked_child> added = add_worker(); !added) return added.error();
    update();
    return {};
  }

  [[nodiscard]] const address& bound_to() const noexcept { return address_; }

  [[nodiscard]] std::vector<forked_child> workers() const {
    std::vector<forked_child> all;
    for (const member& each : members_)
      if (!each.status) all.push_back(each.process);
    return all;
  }

  result<forked_child> add_worker() noexcept {
    if (!server_.is_open()) return errc::closed;
    std::list<member> fresh;
    if (const result<> started = capture([&] { return launch(fresh.emplace_back()); }); !started)
      return spawn_failure(started.error(), program_);
    members_.splice(members_.end(), fresh);
    return members_.back().process;
  }

  void retire(const child& worker) noexcept {
    for (member& each : members_)
      if (each.process == worker) retire(each);
    update();
  }

  promise<void> restart() {
    if (!restart_) restart_.emplace(hub().loop());
    promise<void> done = restart_->promise();
    for (member& each : members_) each.is_outdated = true;
    update();
    return done;
  }

  void wind_down() noexcept {
    server_.close();
    update();
  }

 protected:
  ~cluster_state() = default;

 private:
  static constexpr std::chrono::milliseconds retry_delay{20};
  static constexpr event::exit unknown{-1};  // of a worker whose handle was closed

  struct member {
    member() = default;
    member(const member&) = delete;
    member& operator=(const member&) = delete;
    ~member() {
      listening.reset();
      grace.cancel();
      if (!status) process.close();
      control.close();
      handed.close();
    }

    [[nodiscard]] bool is_serving() const noexcept { return has_joined && !is_retired && control.writable(); }
    [[nodiscard]] bool is_free() const noexcept { return is_serving() && !handed; }
    [[nodiscard]] bool is_over() const noexcept { return status && !control; }

    std::optional<scope> listening;
    forked_child process;
    stream control;
    stream handed;  // and not yet answered
    os::descriptor lifeline;
    timer grace;
    std::optional<event::exit> status;
    std::uint64_t last_turn = 0;
    bool has_joined = false;
    bool is_retired = false;
    bool is_outdated = false;
  };

  result<> launch(member& worker) {
    const loop_ref loop = hub().loop();
    auto control = os::open_socket_pair();
    if (!control) return control.error();
    result<os::pipe_ends> lifeline = os::open_pipe();
    if (!lifeline) return lifeline.error();
    worker.lifeline = std::move(lifeline->writing);
    const result<stream> line = open_socket_stream(loop, std::move(control->first), origin_);
    if (!line) return line.error();
    worker.control = *line;

    const std::array passed{control->second.native(), lifeline->reading.native(), server_.native_handle()};
    const result<forked_child> started = fork_with(loop, program_, {}, passed, origin_);
    if (!started) return started.error();
    worker.process = *started;
    if (result<> tied = os::kill_when_orphaned(lifeline->reading.native(), started->pid()); !tied)
      return tied;

    scope& on = worker.listening.emplace(loop);
    const bool heard =
        on.on<event::data>(*line, [this, &worker](const event::data& said) { hear(worker, said.bytes); }) &&
        on.on<event::close>(*line,
                            [this, &worker](const event::close& last) { lost_control(worker, last); }) &&
        on.on<event::exit>(*started, [this, &worker](const event::exit& how) { ended(worker, how); }) &&
        on.on<event::close>(*started, [this, &worker](const event::close&) { ended(worker, unknown); });
    return heard ? result<>{} : errc::no_room;
  }

  void accepted(const event::connection& next) {
    if (!capture([&] { waiting_.push_back(next.socket); })) next.socket.close();
    update();
  }

  void hear(member& worker, std::string_view words) {
    const bool had_joined = worker.has_joined;
    for (const char word : words) {
      if (word == cluster_protocol::joined) worker.has_joined = true;
      if (word == cluster_protocol::taken) std::exchange(worker.handed, {}).close();
      if (word == cluster_protocol::declined) take_back(worker);
    }
    update();
    const auto held = hold();
    if (worker.has_joined && !had_joined) emit(event::worker_online{worker.process});
  }

  void lost_control(member& worker, const event::close& last) noexcept {
    worker.control = {};
    if (last.error && !is_hang_up(*last.error)) {  // it can get no more work, and must not stay
      untold_ = naming(*last.error, "hear from a worker");
      dismiss(worker);
    }
    take_back(worker);
    update();
  }

  void take_back(member& worker) noexcept {
    const stream untaken = std::exchange(worker.handed, {});
    if (untaken && !capture([&] { waiting_.push_front(untaken); })) untaken.close();
  }

  // Its last answer may still be on its way, so the control socket is read to its end.
  void ended(member& worker, event::exit how) noexcept {
    if (worker.status) return;
    worker.status = how;
    if (worker.control.is_open() && !os::hang_up(worker.control.native_handle())) worker.control.close();
    update();
  }

  void retire(member& worker) noexcept {
    if (!worker.status && !std::exchange(worker.is_retired, true)) dismiss(worker);
  }

  void dismiss(member& worker) noexcept {
    if (worker.status || worker.grace) return;
    if (worker.control.is_open()) worker.control.state()->end();
    worker.process.disconnect();
    const auto kill = [&worker] { worker.process.kill(SIGKILL); };
    worker.grace = hub().try_timeout(options_.grace, kill, origin_);
    if (!worker.grace) kill();
  }

  [[nodiscard]] member* find(auto test) noexcept {
    const auto found = std::ranges::find_if(members_, test);
    return found != members_.end() ? &*found : nullptr;
  }

  [[nodiscard]] member* next_in_turn() noexcept {
    member* next = nullptr;
    for (member& each : members_)
      if (each.is_free() && (next == nullptr || each.last_turn < next->last_turn)) next = &each;
    return next;
  }

  // Clients stay in the system's backlog until a worker is free.
  void hand_out() noexcept {
    member* next = next_in_turn();
    for (; next != nullptr && !waiting_.empty() && !retry_.active(); next = next_in_turn()) hand_to(*next);
    next != nullptr&& waiting_.empty() ? server_.resume() : server_.pause();
  }

  void hand_to(member& worker) noexcept {
    const result<> sent =
        os::send_descriptor(worker.control.native_handle(), waiting_.front().native_handle());
    if (!sent) return is_hang_up(sent.error()) ? worker.control.close() : back_off(sent.error());
    worker.handed = waiting_.front();
    worker.last_turn = ++turns_;
    waiting_.pop_front();
    in_trouble_ = false;
  }

  /// The system is short of memory, or has too many descriptors in flight.
  void back_off(const error& cause) noexcept {
    retry_ = hub().try_timeout(retry_delay, [this] { proceed_soon(); }, origin_);
    if (!retry_) waiting_.front().close(), waiting_.pop_front();
    if (!os::would_block(cause) && !std::exchange(in_trouble_, true))
      untold_ = naming(cause, "hand a connection to a worker");
  }

  /// One step: a new worker starts, it joins, an old one is retired, and that one ends.
  void roll() noexcept {
    if (!server_.is_open()) return end_restart(errc::cancelled);
    const auto is_next = [](const member& each) {
      return each.is_outdated && !each.is_retired && !each.status;
    };
    if (successor_ != nullptr) {
      if (successor_->is_over()) return end_restart(capture(did_not_join));
      if (!successor_->is_serving()) return;
      successor_ = nullptr;
      if (member* old = find(is_next)) retire(*old);
    }
    if (find([](const member& each) { return each.is_outdated && each.is_retired; }) != nullptr) return;
    if (find(is_next) == nullptr) return end_restart({});
    if (const result<forked_child> added = add_worker(); !added) return end_restart(added.error());
    successor_ = &members_.back();
  }

  static result<> did_not_join() {
    return error{std::errc::no_such_process}
        .because("a new worker ended before it could serve")
        .during("restart");
  }

  void end_restart(const result<>& outcome) noexcept {
    successor_ = nullptr;
    outcome ? restart_->resolve() : restart_->reject(outcome.error());
    restart_.reset();
  }

  void update() noexcept {
    if (!is_open()) return;
    hand_out();
    if (restart_) roll();
    if (!server_.is_open() && (waiting_.empty() || find(&member::is_serving) == nullptr))
      for (member& each : members_) retire(each);
    if (untold_ || members_.empty() || find(&member::is_over) != nullptr) proceed_soon();
  }

  void proceed() final {
    if (members_.empty() && !untold_) {
      for (; !waiting_.empty(); waiting_.pop_front()) waiting_.front().close();
      return server_.is_open() ? void() : close();
    }
    const auto held = hold();
    const on_exit afterwards{[this] { update(); }};
    if (untold_) return report_error(*std::exchange(untold_, {}));
    member* const over = find(&member::is_over);
    if (over == nullptr) return;
    const event::worker_exit news{over->process, *over->status, over->has_joined, over->is_retired};
    if (over == successor_) roll();
    members_.remove_if([over](const member& each) { return &each == over; });
    emit(news);
  }

  void release() noexcept final {
    listening_.cancel();
    retry_.cancel();
    server_.close();
    if (restart_) end_restart(errc::cancelled);
    members_.clear();
    for (const stream& each : waiting_) each.close();
  }

  scope listening_{hub().loop()};
  server server_;
  address address_;
  command program_;
  cluster::options options_;
  origin origin_;
  std::list<member> members_;
  std::list<stream> waiting_;
  std::uint64_t turns_ = 0;
  std::optional<deferred<>> restart_;
  member* successor_ = nullptr;  // of the next outdated worker
  timer retry_;
  std::optional<error> untold_;
  bool in_trouble_ = false;
};

}  // namespace detail
}  // namespace rondo::inline RONDO_ABI
