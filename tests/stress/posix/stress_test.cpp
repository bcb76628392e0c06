// Plays the scripts with mischief, and with too little memory. docs/reliability.md tells how to run more.

#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <span>
#include <string>
#include <string_view>
#include <thread>

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/stress/posix/shortage.hpp"
#include "tests/stress/posix/stage.hpp"
#include "tests/support/faults.hpp"
#include "tests/support/temporary_directory.hpp"

namespace stress {
namespace {

using namespace std::chrono_literals;

int setting(const char* name, int otherwise) {
  const char* const text = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets one
  return text != nullptr ? std::stoi(text) : otherwise;
}

std::span<const script> wanted_scripts() {
  const char* const only = std::getenv("RONDO_SCRIPT");  // NOLINT(concurrency-mt-unsafe): nothing sets one
  if (only == nullptr) return scripts();
  for (const script& each : scripts())
    if (std::string_view{only} == each.name) return {&each, 1};
  ADD_FAILURE() << "No script is called " << only;
  return scripts();
}

/// Zero where the system does not list them. Those of io_uring are the kernel's.
int count_threads() {
  int count = 0;
  std::error_code unlisted;
  for (const auto& each : std::filesystem::directory_iterator{"/proc/self/task", unlisted}) {
    std::string name;
    count += std::ifstream{each.path() / "comm"} >> name && !name.starts_with("iou-") ? 1 : 0;
  }
  return count;
}

/// Runs trials in a process of their own, so that the one which failed can be named however that ends: by
/// a sanitizer, a crash or a hang.
class trials {
 public:
  static void run(const std::function<void(trials&)>& all) {
    const support::temporary_directory folder{"/tmp/"};
    void* const shared = ::mmap(nullptr, sizeof(label), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANON, -1, 0);
    ASSERT_NE(shared, MAP_FAILED);
    label& latest = *new (shared) label{};
    (void)std::fflush(nullptr);
    const pid_t child = ::fork();
    if (child == 0) trials{latest, folder / "trial"}.run_and_exit(all);
    int status = -1;
    EXPECT_EQ(::waitpid(child, &status, 0), child);
    EXPECT_EQ(status, 0) << "It failed at " << latest.data();
    ::munmap(shared, sizeof(label));
  }

  /// `trial` may leave no descriptor, thread or child behind. False if it has failed.
  bool attempt(const std::string& name, const support::poller_choice& poller, int seed,
               const std::function<void(stage&)>& trial) {
    constexpr unsigned seconds_of_a_hang = 50;
    ::alarm(seconds_of_a_hang);
    rename(name);
    std::filesystem::create_directory(folder_);
    {
      const support::descriptor_check no_leak;
      stage fresh{poller, static_cast<std::uint64_t>(seed), folder_};
      trial(fresh);
    }
    EXPECT_EQ(::waitpid(-1, nullptr, WNOHANG), -1) << "a child was left";
    // The system lists a thread for a moment after it has been joined.
    while (count_threads() > threads_) std::this_thread::sleep_for(100us);
    std::filesystem::remove_all(folder_);
    return !testing::Test::HasFailure();
  }

 private:
  using label = std::array<char, 200>;

  trials(label& latest, std::string folder) : latest_(&latest), folder_(std::move(folder)) {}

  [[noreturn]] void run_and_exit(const std::function<void(trials&)>& all) noexcept {
    std::thread{[this] { threads_ = count_threads() - 1; }}.join();  // a sanitizer now has its own
    threads_ = std::max(threads_, 0);
    all(*this);
    const bool failed = testing::Test::HasFailure();
    if (!failed) rename("the search for leaks, after the last trial");
    std::exit(failed ? EXIT_FAILURE : EXIT_SUCCESS);  // NOLINT(concurrency-mt-unsafe)
  }

  void rename(const std::string& name) { (*latest_)[name.copy(latest_->data(), latest_->size() - 1)] = 0; }

  label* latest_;
  std::string folder_;
  int threads_ = 0;
};

void mix(stage& on) {
  on.repertoire = wanted_scripts();
  on.mischief_odds = 1 << on.dice.below(6);
  for (int scenes = 1 + on.dice.below(6); scenes != 0; --scenes) on.begin_any();
  for (auto rounds = on.dice.of_any_size(6); rounds != 0; --rounds) {
    on.advance();
    on.make_mischief();
  }
  if (on.dice.one_in(2)) on.settle();
}

struct Stress : testing::TestWithParam<support::poller_choice> {};
SUPPORT_ON_EVERY_POLLER(Stress);

TEST_P(Stress, AnyMixOfHandlesOutlastsAnyMischief) {
  trials::run([](trials& each) {
    const int first = setting("RONDO_FIRST_SEED", 0);
    const int count = setting("RONDO_SEEDS", 100);
    for (int seed = first; seed < first + count; ++seed)
      if (!each.attempt("RONDO_FIRST_SEED=" + std::to_string(seed), GetParam(), seed, mix)) return;
  });
}

/// The scene finishes or is told of an error, and the loop can then play it from start to end.
void play_in_shortage(stage& on, const script& chosen, shortage::of kind, int after, int times) {
  {
    on.has_excuse = shortage::has_struck;
    const shortage failing{kind, after, times};
    on.begin(chosen);
    on.settle();
  }
  on.has_excuse = [] { return false; };
  on.begin(chosen);
  on.settle();
}

/// The pollers take turns, and so do one failure and a run of them. Other seeds shift the turns.
void fail_each_allocation(shortage::of kind) {
  if (!shortage::is_possible(kind)) GTEST_SKIP() << "This build cannot make these allocations fail.";
  trials::run([kind](trials& each) {
    const int first = setting("RONDO_FIRST_SEED", 0);
    for (int seed = first; seed < first + setting("RONDO_SEEDS", 1); ++seed)
      for (const script& chosen : wanted_scripts())
        for (int after = 0;; ++after) {
          const auto turn = static_cast<unsigned>(seed + after);
          const support::poller_choice& poller = support::pollers()[turn / 2 % support::pollers().size()];
          const std::string name = "RONDO_FIRST_SEED=" + std::to_string(seed) +
                                   " RONDO_SCRIPT=" + chosen.name + ", allocation " + std::to_string(after) +
                                   ", " + poller.name;
          const auto trial = [&](stage& on) { play_in_shortage(on, chosen, kind, after, turn % 2 ? 20 : 1); };
          if (!each.attempt(name, poller, seed, trial)) return;
          if (shortage::has_struck()) continue;
          EXPECT_GT(after, 0) << "nothing failed";
          break;
        }
  });
}

TEST(Shortage, OfTheHeapIsAnErrorThatLeaksNothing) { fail_each_allocation(shortage::of::heap); }
TEST(Shortage, InAGrowingLoopIsAnErrorThatLeaksNothing) { fail_each_allocation(shortage::of::growing_loop); }
TEST(Shortage, InAFixedLoopIsAnErrorThatLeaksNothing) { fail_each_allocation(shortage::of::fixed_loop); }

}  // namespace
}  // namespace stress
