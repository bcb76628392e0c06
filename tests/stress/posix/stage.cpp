#include "tests/stress/posix/stage.hpp"

#include <algorithm>
#include <chrono>

namespace stress {

using namespace std::chrono_literals;

stage::stage(const support::poller_choice& poller, std::uint64_t seed, std::string folder)
    : dice(seed), folder_(std::move(folder)), loop_(poller.make_loop()) {}

stage::~stage() {
  for (const auto& each : scenes_)
    if (dice.one_in(3)) each->end();
  const int calls = counted.calls();
  loop_.reset();
  mischief_odds = 0;
  EXPECT_EQ(counted.calls(), calls) << "destroying the loop called a callback";
  scenes_.clear();
  EXPECT_EQ(counted.alive(), 0) << "captures were leaked, or destroyed twice";
}

void stage::begin(const script& chosen) {
  guard([&] { chosen.begin(*scenes_.emplace_back(std::make_unique<scene>(*this, chosen.name))); });
}

void stage::begin_any() {
  constexpr std::size_t most_scenes = 12;
  if (scenes_.size() < most_scenes) begin(repertoire[dice.below(repertoire.size())]);
}

void stage::make_mischief() {
  if (!is_time_for_mischief()) return;
  switch (dice.below(16)) {
    case 0:
      return scenes_[dice.below(scenes_.size())]->end();
    case 1:
      return loop_->ref().stop();
    case 2:
      return loop_->trim();
    case 3:
    case 4:
      return begin_any();
    default:
      return poke_any();
  }
}

void stage::poke_any() {
  const auto& pokes = scenes_[dice.below(scenes_.size())]->pokes_;
  if (!pokes.empty()) std::function{pokes[dice.below(pokes.size())]}();
}

void stage::advance() {
  guard([this] {
    const std::chrono::nanoseconds span{dice.of_any_size(19)};
    switch (dice.below(3)) {
      case 0:
        return void(loop_->step());
      case 1:
        return void(loop_->step(span / 8));
      default:
        return void(loop_->run_for(span));
    }
  });
}

void stage::settle() {
  mischief_odds = 0;
  const auto patience = std::chrono::steady_clock::now() + 20s;
  do {
    for (const auto& each : scenes_)
      if (each->disturbed_) each->end();
    advance();
  } while (loop_->alive() && !testing::Test::HasFailure() && std::chrono::steady_clock::now() < patience);
  for (const auto& each : scenes_) {
    each->check(each->disturbed_ || each->goals_ == 0, "it has not finished");
    each->end();
  }
  while (loop_->alive()) advance();
  EXPECT_EQ(counted.alive(), 0) << "captures outlived their scopes";
}

void stage::guard(const std::function<void()>& action) {
  const rondo::result<> outcome = rondo::detail::capture(action);
  const auto escaped = outcome ? std::exchange(support::last_report, {}) : outcome.error();
  if (!escaped || *escaped == prank) return;
  EXPECT_TRUE(has_excuse()) << "uncaught: " << *escaped;
  for (const auto& each : scenes_) each->disturb();
}

std::string scene::new_path() {
  static int paths = 0;
  return stage_->folder_ + '/' + std::to_string(++paths);
}

bool scene::has_twin() const {
  return std::ranges::any_of(stage_->scenes_, [this](const auto& each) {
    return each.get() != this && each->name_ == name_ && each->is_playing();
  });
}

void scene::end() {
  disturb();
  life_.reset();
  for (const auto& each : std::exchange(clean_ups_, {})) each();
}

void scene::check(bool holds, std::string_view otherwise) const {
  if (!holds) ADD_FAILURE() << name_ << ": " << otherwise;
}

void scene::fail(const rondo::error& why) {
  if (!is_upset()) ADD_FAILURE() << name_ << ": " << why;
  disturb();
}

void scene::allow_harm(const std::function<void()>& poke) {
  allow([this, poke] {
    if (dice.one_in(3)) disturb(), poke();
  });
}

void scene::await(const rondo::promise<>& last) {
  add_goal();
  life().adopt(last);
  life().adopt(last.then(cue([this] { reach_goal(); }), cue([this](const rondo::error& why) { fail(why); })));
  allow_harm([last] { last.cancel(); });
}

void scene::last_words::operator()(scene* of) const noexcept {
  if (of->stage_->is_time_for_mischief()) of->stage_->poke_any();
}

void scene::follow_up() {
  make_mischief();
  if (!stage_->is_time_for_mischief() || !dice.one_in(4)) return;
  if constexpr (RONDO_EXCEPTIONS) rondo::error{prank}.raise();
  loop().fail(prank);
}

}  // namespace stress
