#pragma once

#include <concepts>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <rondo/io/io_object.hpp>

#include "tests/stress/posix/scripts.hpp"
#include "tests/support/dice.hpp"
#include "tests/support/lifetimes.hpp"
#include "tests/support/pollers.hpp"

namespace stress {

/// What mischief throws, and closes handles with.
inline constexpr std::errc prank = std::errc::identifier_removed;

/// A loop on which scenes play side by side. Only the test's thread may use it. Destroying it destroys both.
class stage {
 public:
  stage(const support::poller_choice& poller, std::uint64_t seed, std::string folder);
  stage(const stage&) = delete;
  stage& operator=(const stage&) = delete;
  ~stage();

  void begin(const script& chosen);
  void begin_any();
  /// Pokes a handle, destroys a scope, stops or trims the loop, or begins a scene. Mostly it does nothing.
  void make_mischief();
  /// Steps or runs the loop a little.
  void advance();
  /// Ends the scenes that were disturbed and the mischief, and expects all others to finish.
  void settle();

  support::dice dice;
  support::lifetimes counted;
  std::span<const script> repertoire = scripts();  ///< What `begin_any` chooses from.
  int mischief_odds = 0;                           ///< One callback in so many. Zero is none.
  /// Whether something beyond the stage explains errors.
  std::function<bool()> has_excuse = [] { return false; };

 private:
  friend scene;

  void poke_any();
  bool is_time_for_mischief() { return mischief_odds != 0 && dice.one_in(mischief_odds); }
  void guard(const std::function<void()>& action);

  std::string folder_;
  std::unique_ptr<support::any_loop> loop_;
  std::deque<std::unique_ptr<scene>> scenes_;
};

/// A script at play: its scope, the goals that it has yet to reach, and what mischief may do to it.
/// It outlasts its scope, so that a callback which comes too late is noticed.
class scene {
 public:
  scene(stage& on, const char* name)
      : dice(on.dice), stage_(&on), name_(name), loop_(on.loop_->ref()), life_(loop_) {}

  [[nodiscard]] rondo::scope& life() { return life_.value(); }
  [[nodiscard]] rondo::loop_ref loop() const { return loop_; }
  [[nodiscard]] std::string new_path();
  [[nodiscard]] bool is_playing() const { return life_.has_value(); }
  /// Whether another scene is playing the same script.
  [[nodiscard]] bool has_twin() const;

  /// A value that lasts as long as the stage.
  template <class T>
  T& keep(T value) {
    auto kept = std::make_shared<T>(std::move(value));
    kept_.push_back(kept);
    return *kept;
  }
  [[nodiscard]] auto keepsake() { return stage_->counted.callback(); }

  void add_goal() { ++goals_; }
  void reach_goal() { check(--goals_ >= 0, "a goal was reached twice"); }
  void check(bool holds, std::string_view otherwise) const;
  /// The same, for what holds only if nothing has gone wrong.
  void check_if_calm(bool holds, std::string_view otherwise) const { check(holds || is_upset(), otherwise); }
  /// The scene has been told of an error.
  void fail(const rondo::error& why);
  void disturb() { disturbed_ = true; }
  void end();
  /// For what the scope cannot own.
  void at_end(std::function<void()> clean_up) { clean_ups_.push_back(std::move(clean_up)); }

  /// Mischief may call `poke` at any time, after the scope has gone too. The scene must still finish.
  void allow(std::function<void()> poke) { pokes_.push_back(std::move(poke)); }
  /// The same, but it need not finish then.
  void allow_harm(const std::function<void()>& poke);

  void check_playing() const { check(is_playing(), "a callback came after its scope was gone"); }
  void make_mischief() { stage_->make_mischief(); }

  /// Makes a callback of `body`, which is counted and checked, and followed by mischief and perhaps a throw.
  template <class F>
  auto cue(F body) {
    return cued<F>{std::unique_ptr<scene, last_words>{this}, std::move(body), keepsake()};
  }

  /// Raises an error if the call that gave `handle` was refused.
  template <class Handle>
  static Handle granted(Handle handle) {
    if (!handle) rondo::error{rondo::errc::no_room}.raise();
    return handle;
  }

  /// Of a handle. If that is the loop, the scope owns only its listeners.
  enum class owner : bool { scope, loop };

  /// What is known of a handle.
  struct watched {
    owner owned_by;
    bool closed = false;
  };

  /// Expects `close` once, and lets mischief close and unref the handle.
  template <class Handle>
  const watched& watch(const Handle& handle, owner by = owner::scope) {
    watched& state = keep(watched{by});
    add_goal();
    on<rondo::event::error>(handle, state, [this](const rondo::error& why) { fail(why); });
    on<rondo::event::close>(handle, state, [this, &state](const rondo::event::close&) {
      state.closed = true;
      reach_goal();
    });
    if constexpr (requires { handle.unref(); }) allow([handle] { handle.unref().ref(); });
    allow_harm([handle] { handle.close(); });
    return state;
  }

  /// Listens, and expects no call after `close`.
  template <class E, class Handle, class F>
  void on(const Handle& handle, const watched& state, F body) {
    const std::function<void(const E&)> erased = std::move(body);
    listen<E>(handle, state, erased);
  }

  /// Makes a goal of the promise's fulfilment, and lets mischief cancel it.
  void await(const rondo::promise<>& last);

  support::dice& dice;

 private:
  friend stage;

  /// Destroying a callback is a time for mischief too.
  struct last_words {
    void operator()(scene* of) const noexcept;
  };

  template <class F>
  struct cued {
    template <class... Event>
      requires std::invocable<const F&, const Event&...>
    void operator()(const Event&... event) const {
      in->check_playing();
      body(event...);
      in->follow_up();
    }

    std::unique_ptr<scene, last_words> in;
    F body;
    decltype(support::lifetimes{}.callback()) counted;
  };

  template <class E, class Handle>
  void listen(const Handle& handle, const watched& state, const std::function<void(const E&)>& body) {
    const rondo::listener added = granted(handle.template on<E>(cue([this, &state, body](const E& event) {
      check(!state.closed, "an event came after close");
      body(event);
    })));
    if (state.owned_by == owner::loop) life().adopt(added);
  }

  [[nodiscard]] bool is_upset() const { return disturbed_ || stage_->has_excuse(); }
  void follow_up();

  stage* stage_;
  const char* name_;
  rondo::loop_ref loop_;
  int goals_ = 0;
  bool disturbed_ = false;
  std::vector<std::function<void()>> pokes_;
  std::vector<std::function<void()>> clean_ups_;
  std::vector<std::shared_ptr<void>> kept_;
  std::optional<rondo::scope> life_;
};

}  // namespace stress
