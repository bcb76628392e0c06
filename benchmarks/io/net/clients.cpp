#include "benchmarks/io/net/clients.hpp"

#include <ctime>
#include <future>
#include <string>
#include <string_view>
#include <vector>

#include <pthread.h>
#include <sched.h>
#include <sys/socket.h>

#include "benchmarks/harness/memory.hpp"
#include "benchmarks/harness/placement.hpp"

namespace bench::sockets {
namespace {

/// A server as its clients see it. Destroying this has it return.
class running_server {
 public:
  running_server(rendezvous& shared, int type, pthread_t thread)
      : shared_{shared}, type_{type}, thread_{thread}, port_{port_of(shared.await_socket())} {
    if (type == SOCK_STREAM) use_reno(shared.await_socket());
  }
  running_server(const running_server&) = delete;
  running_server& operator=(const running_server&) = delete;
  ~running_server() {
    shared_.end();
    const client last = connect();
    if (type_ == SOCK_DGRAM) last.send("bye");
  }

  [[nodiscard]] client connect() const { return {type_, port_}; }
  [[nodiscard]] std::vector<client> connect(std::size_t count) const {
    std::vector<client> made;
    made.reserve(count);
    while (made.size() < count) made.push_back(connect());
    return made;
  }

  /// Reports its CPU time for each operation of a batch.
  void time(trial& trial, const std::function<void()>& batch) const {
    batch();
    trial.report([&] {
      const double before = cpu_nanoseconds();
      batch();
      return (cpu_nanoseconds() - before) / static_cast<double>(trial.operations());
    });
  }

 private:
  [[nodiscard]] double cpu_nanoseconds() const {
    clockid_t clock{};
    timespec used{};
    check(::pthread_getcpuclockid(thread_, &clock) == 0 && ::clock_gettime(clock, &used) == 0,
          "a thread's CPU time can be read");
    return static_cast<double>(used.tv_sec) * 1e9 + static_cast<double>(used.tv_nsec);
  }

  rendezvous& shared_;
  int type_;
  pthread_t thread_;
  std::uint16_t port_;
};

/// Keeps the calling thread, and those that it starts, on one processor, where each runs until it has to
/// wait. So every server finds the same work at each wake-up, and no figure depends on how far apart
/// processors are.
class taking_turns {
 public:
  taking_turns() { check(set_policy(SCHED_BATCH), "a thread can give up preempting others"); }
  taking_turns(const taking_turns&) = delete;
  taking_turns& operator=(const taking_turns&) = delete;
  ~taking_turns() { set_policy(before_); }

 private:
  static bool set_policy(int policy) {
    const sched_param no_priority{};
    return ::sched_setscheduler(0, policy, &no_priority) == 0;
  }

  pinned_thread pinned_{allowed_cpus(), 0};
  int before_ = ::sched_getscheduler(0);
};

/// The server gets the calling thread, as `memory_gauge` cannot trim the heap of any other.
void run_against(server serve, int type, const std::function<void(const running_server&)>& load) {
  const taking_turns on_one_processor;
  rendezvous shared;
  std::future<void> loading = std::async(
      std::launch::async, [&, serving = ::pthread_self()] { load(running_server{shared, type, serving}); });
  serve(shared);
  loading.get();
}

std::string sample(std::size_t bytes) {
  std::string made(bytes, '\0');
  for (std::size_t i = 0; i < bytes; ++i) made[i] = static_cast<char>(i % 251);
  return made;
}

void exchange(const std::vector<client>& clients, std::string_view message, std::size_t rounds) {
  for (std::size_t round = 0; round <= rounds; ++round) {
    for (const client& each : clients) {
      if (round != 0) each.expect(message);
      if (round != rounds) each.send(message);
    }
  }
}

attempt with_exchanges(int type, std::size_t bytes, server serve) {
  return [=](trial& trial) {
    run_against(serve, type, [&](const running_server& served) {
      const std::vector<client> clients = served.connect(trial.size());
      const std::string message = sample(bytes);
      served.time(trial, [&] { exchange(clients, message, trial.operations() / trial.size()); });
    });
  };
}

}  // namespace

attempt with_messages(std::size_t bytes, server serve) { return with_exchanges(SOCK_STREAM, bytes, serve); }
attempt with_datagrams(std::size_t bytes, server serve) { return with_exchanges(SOCK_DGRAM, bytes, serve); }

attempt with_bulk(server serve) {
  return [=](trial& trial) {
    run_against(serve, SOCK_STREAM, [&](const running_server& served) {
      const client pump = served.connect();
      static const std::string content = sample(trial.size() * trial.operations());
      served.time(trial, [&] {
        constexpr std::size_t most_under_way = std::size_t{1} << 20U;
        const std::string_view all = content;
        for (std::size_t sent = 0, back = 0; back < all.size();) {
          sent += pump.send_some(all.substr(sent, back + most_under_way - sent));
          if (sent > back) back += pump.expect_some(all.substr(back, sent - back));
        }
      });
    });
  };
}

attempt with_short_connections(server serve) {
  return [=](trial& trial) {
    run_against(serve, SOCK_STREAM, [&](const running_server& served) {
      served.time(trial, [&] {
        for (std::size_t made = 0; made < trial.operations(); made += trial.size())
          exchange(served.connect(trial.size()), "hello", 1);
      });
    });
  };
}

attempt with_idle_connections(const row& workload, server serve) {
  if (!may_open(2 * workload.size + 100)) return nullptr;
  return [=](trial& trial) {
    trial.report([&] {
      const std::size_t count = smoke() ? 100 : trial.size();
      double bytes = 0;
      run_against(serve, SOCK_STREAM, [&](const running_server& served) {
        exchange(served.connect(1), "hello", 1);
        std::vector<client> clients;
        clients.reserve(count);
        const memory_gauge gauge;
        while (clients.size() < count) {
          const client& next = clients.emplace_back(served.connect());
          next.send("hello");
          next.expect("hello");
        }
        bytes = gauge.bytes_each(count) - sizeof(client);
      });
      return bytes;
    });
  };
}

}  // namespace bench::sockets
