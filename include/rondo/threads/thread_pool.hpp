#pragma once

#include <concepts>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include <rondo/base/chrono.hpp>
#include <rondo/core/policy.hpp>
#include <rondo/threads/crew.hpp>

namespace rondo::inline RONDO_ABI {

/// A loop's constructor option: how many threads its pool has, from 1 to 1024.
struct pool_size {
  template <std::integral Count>
  constexpr explicit pool_size(Count count) noexcept
      : threads(std::cmp_greater(count, 0) && std::cmp_less_equal(count, most)
                    ? static_cast<std::size_t>(count)
                    : 0) {}

  static constexpr std::size_t most = 1024;
  std::size_t threads;  // zero if the count was out of range
};

namespace detail {

inline constexpr std::size_t default_pool_size = 4;

inline std::size_t checked_size(pool_size chosen, const char* source, std::size_t otherwise) noexcept {
  if (chosen.threads != 0) return chosen.threads;
  (void)std::fprintf(stderr, "rondo: %s is not a whole number from 1 to 1024; using %zu threads\n", source,
                     otherwise);
  return otherwise;
}

inline std::size_t size_from_environment(std::size_t otherwise) noexcept {
  const char* const variable = std::getenv("UV_THREADPOOL_SIZE");
  if (variable == nullptr) return otherwise;
  char* rest = nullptr;
  const long count = std::strtol(variable, &rest, 10);
  const bool whole = rest[std::strspn(rest, " \t\r\n")] == '\0';
  return checked_size(pool_size{whole ? count : 0}, "UV_THREADPOOL_SIZE", otherwise);
}

/// A pool's threads. Abstract, so that a program without jobs does not compile them.
struct pool_threads {
  pool_threads() = default;
  pool_threads(const pool_threads&) = delete;
  pool_threads& operator=(const pool_threads&) = delete;
  virtual ~pool_threads() = default;

  virtual std::size_t size() = 0;
  virtual void submit(job& work, std::chrono::nanoseconds spin) = 0;
  virtual void withdraw(const void* owner) noexcept = 0;
};

struct no_lock {
  static void lock() noexcept {}
  static void unlock() noexcept {}
};

/// Threads that start at first use, and as many again for slow jobs. Those who submit take turns by `Lock`.
template <class Lock>
class lazy_crew final : public pool_threads {
 public:
  /// Zero leaves the size to the environment, and else to `otherwise`.
  lazy_crew(std::size_t chosen, std::size_t otherwise) noexcept : size_(chosen), otherwise_(otherwise) {}

  std::size_t size() override {
    const std::lock_guard turn{lock_};
    return decided_size();
  }

  void submit(job& work, std::chrono::nanoseconds spin) override {
    const std::lock_guard turn{lock_};
    auto& chosen = work.is_slow() ? slow_crew_ : crew_;
    if (!chosen) [[unlikely]] {
      if (chosen.emplace(decided_size(), work.is_slow() ? spin.zero() : spin).size() == 0) {
        const on_exit try_again_next_time{[&chosen] { chosen.reset(); }};
        return work.refuse(chosen->failure());
      }
      if (crew_) size_ = crew_->size();
    }
    chosen->submit(work);
  }

  void withdraw(const void* owner) noexcept override {
    const std::lock_guard turn{lock_};
    if (crew_) crew_->withdraw(owner);
    if (slow_crew_) slow_crew_->withdraw(owner);
  }

 private:
  std::size_t decided_size() noexcept {
    return size_ = size_ != 0 ? size_ : size_from_environment(otherwise_);
  }

  Lock lock_;
  std::size_t size_;
  std::size_t otherwise_;
  std::optional<crew<dependent_on<job, Lock>>> crew_;
  std::optional<crew<dependent_on<job, Lock>>> slow_crew_;
};

}  // namespace detail

/// Threads for several loops: pass it to their constructors. Copies are the same pool, and any thread may use
/// one. The threads end when the last copy, and the last of those loops, is destroyed. They spin as the
/// policy of the loop that starts them says.
class shared_pool {
 public:
  template <std::same_as<pool_size>... Size>
    requires(sizeof...(Size) <= 1)
  explicit shared_pool(Size... size)
      : threads_(std::make_shared<detail::lazy_crew<detail::dependent_on<std::mutex, Size...>>>(
            (detail::checked_size(size, "pool_size", detail::default_pool_size) + ... + std::size_t{0}),
            detail::default_pool_size)) {}

 private:
  template <std::size_t>
  friend class thread_pool;

  std::shared_ptr<detail::pool_threads> threads_;
};

/// `N` threads that start at first use. `UV_THREADPOOL_SIZE` overrides `N`, and a `pool_size` overrides both.
/// Only its loop's thread may use it. Destroying it joins the threads.
template <std::size_t N = detail::default_pool_size>
class thread_pool {
 public:
  thread_pool() noexcept {}  // NOLINT(modernize-use-equals-default): that would be deleted
  explicit thread_pool(pool_size size) noexcept : chosen_(detail::checked_size(size, "pool_size", N)) {}
  explicit thread_pool(const shared_pool& shared) noexcept { hold(shared.threads_); }
  thread_pool(const thread_pool&) = delete;
  thread_pool& operator=(const thread_pool&) = delete;
  ~thread_pool() {
    if (has_threads()) let_go_(*this);
  }

  /// Once the threads have started, it is how many did.
  [[nodiscard]] std::size_t size() { return threads().size(); }

  void submit(job& work) { threads().submit(work, spin_); }
  void withdraw(const void* owner) noexcept {
    if (has_threads()) threads_->withdraw(owner);
  }

  void limit_spin(std::chrono::nanoseconds spin) noexcept {
    static_assert(pool_size{N}.threads != 0, "rondo: thread_pool<N> takes 1 to 1024 threads");
    spin_ = spin;
  }

 private:
  detail::pool_threads& threads() {
    using own = detail::lazy_crew<detail::dependent_on<detail::no_lock, thread_pool>>;
    if (!has_threads()) [[unlikely]]
      hold(std::make_shared<own>(chosen_, N));
    return *threads_;
  }

  [[nodiscard]] bool has_threads() const noexcept { return let_go_ != nullptr; }

  void hold(std::shared_ptr<detail::pool_threads> threads) noexcept {
    std::construct_at(&threads_, std::move(threads));
    let_go_ = [](thread_pool& self) noexcept { std::destroy_at(&self.threads_); };
  }

  // Destroyed through a pointer, so that a program without jobs does not compile that.
  union {
    std::shared_ptr<detail::pool_threads> threads_;
  };
  void (*let_go_)(thread_pool&) noexcept = nullptr;
  std::size_t chosen_ = 0;
  std::chrono::nanoseconds spin_ = detail::default_spin;
};

}  // namespace rondo::inline RONDO_ABI
