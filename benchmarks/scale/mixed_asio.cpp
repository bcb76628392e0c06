#include <array>
#include <deque>
#include <utility>
#include <vector>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "benchmarks/contenders/asio.hpp"
#include "benchmarks/scale/mixed_server.hpp"

namespace bench::mixed {
namespace {

class asio_game {
 public:
  explicit asio_game(world& played) : world_{played} {
    timers_.reserve(played.timers());
    while (timers_.size() < played.timers()) timers_.push_back({asio_timer{loop_.context}});
  }

  void restart(std::size_t index, microseconds delay) {
    timer& restarted = timers_[index];
    restarted.alarm.expires_after(delay);
    // A wait that has expired already cannot be cancelled, so each wait knows whether it is the newest.
    restarted.alarm.async_wait([this, index, wait = ++restarted.waits](boost::system::error_code aborted) {
      if (!aborted && wait == timers_[index].waits) world_.expire(*this, index);
    });
  }
  void start_script() { asio::co_spawn(loop_.context.get_executor(), script(), asio::detached); }
  void step() { loop_.context.poll(); }
  void run() { loop_.run(); }

 private:
  struct timer {
    asio_timer alarm;
    std::size_t waits = 0;
  };

  asio::awaitable<void, asio_executor> script() {
    asio::use_awaitable_t<asio_executor> resume;
    asio_timer pause{loop_.context};
    const auto on_pool = [this](auto done) {
      asio::post(workers_, [home = asio::make_work_guard(loop_.context), held = std::move(done)]() mutable {
        asio::post(home.get_executor(),
                   [back = std::move(held), path = find_path()]() mutable { back(path); });
      });
    };
    while (world_.is_open()) {
      pause.expires_after(world_.pause());
      co_await pause.async_wait(resume);
      if (!world_.wants_a_job()) continue;
      world_.take_path(co_await asio::async_initiate<decltype(resume), void(std::size_t)>(on_pool, resume));
    }
  }

  world& world_;
  shared_asio_loop loop_;
  asio::thread_pool workers_{pool_threads};
  std::vector<timer> timers_;
};

/// A message only moves its connection's deadline, and the timer catches up when it expires: that is cheaper
/// than cancelling a wait. An answer goes with no handler, as the kernel takes it at once.
class asio_server {
 public:
  explicit asio_server(crowd& clients) : clients_{clients} {
    acceptor_.set_option(tcp::no_delay{true});  // its connections inherit this
    accept();
  }

  [[nodiscard]] std::uint16_t port() const { return acceptor_.local_endpoint().port(); }
  void step() { loop_.context.poll(); }

 private:
  using tcp = asio::ip::tcp;
  using tcp_socket = asio::basic_stream_socket<tcp, asio_executor>;
  using error_code = boost::system::error_code;
  using clock = asio_timer::clock_type;

  struct connection {
    tcp_socket socket;
    asio_timer idle{socket.get_executor()};
    clock::time_point deadline = clock::now() + idle_timeout();
    std::array<char, 2 * message_bytes> buffer{};  // A read that does not fill it spares the next a call.
  };

  void accept() {
    acceptor_.async_accept([this](error_code failed, tcp_socket socket) {
      if (failed) return;
      connection& made = connections_.emplace_back(connection{std::move(socket)});
      clients_.accepted();
      read(made);
      watch(made);
      accept();
    });
  }

  void read(connection& from) {
    from.socket.async_read_some(asio::buffer(from.buffer),
                                [this, &from](error_code failed, std::size_t count) {
                                  if (failed) return;
                                  from.deadline = clock::now() + idle_timeout();
                                  clients_.echoed(from.socket.send(asio::buffer(from.buffer, count)));
                                  read(from);
                                });
  }

  void watch(connection& watched) {
    watched.idle.expires_at(watched.deadline);
    watched.idle.async_wait([this, &watched](error_code aborted) {
      if (aborted) return;
      if (watched.deadline == watched.idle.expiry()) {
        if (clients_.dismisses()) return watched.socket.close();
        watched.deadline += idle_timeout();
      }
      watch(watched);
    });
  }

  crowd& clients_;
  asio_loop loop_;
  asio::basic_socket_acceptor<tcp, asio_executor> acceptor_{
      loop_.context.get_executor(), tcp::endpoint{asio::ip::address_v4::loopback(), 0}};
  std::deque<connection> connections_;
};

const contender game_entered = enter_game<asio_game>("Asio");
const contender server_entered = enter_server<asio_server>("Asio");

}  // namespace
}  // namespace bench::mixed
