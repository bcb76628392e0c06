#include <vector>

#include <rondo/net.hpp>

#include "benchmarks/contenders/rondo.hpp"
#include "benchmarks/scale/mixed_server.hpp"

namespace bench::mixed {
namespace {

class rondo_game {
 public:
  explicit rondo_game(world& played) : world_{played}, timers_(played.timers()) {}

  void restart(std::size_t index, microseconds delay) {
    timers_[index].cancel();
    timers_[index] = loop_.set_timeout(delay, [this, index] { world_.expire(*this, index); });
  }
  void start_script() { script(loop_, world_); }
  void step() { loop_.step(); }
  void run() { loop_.run(); }

 private:
  static rondo::promise<void> script(rondo::loop& loop, world& played) {
    while (played.is_open()) {
      co_await rondo::sleep(loop, played.pause());
      if (played.wants_a_job()) played.take_path(co_await loop.queue_work(find_path));
    }
  }

  world& world_;
  std::vector<rondo::timer> timers_;
  rondo::loop loop_{rondo::pool_size{pool_threads}};
};

class rondo_server {
 public:
  explicit rondo_server(crowd& clients) {
    listener_.on<rondo::event::connection>([&clients](const rondo::event::connection& c) {
      clients.accepted();
      serve(c.socket, clients);
    });
  }

  [[nodiscard]] std::uint16_t port() const { return listener_.port(); }
  void step() { loop_.step(); }

 private:
  static void serve(rondo::stream socket, crowd& clients) {
    socket.set_idle_timeout(idle_timeout());
    socket.on<rondo::event::data>([socket, &clients](const rondo::event::data& d) {
      if (socket.write(d.bytes)) clients.echoed(d.bytes.size());
    });
    socket.on<rondo::event::timeout>([socket, &clients] {
      if (clients.dismisses()) socket.close();
    });
  }

  rondo::loop loop_;
  rondo::server listener_ = rondo::tcp::listen(loop_, "127.0.0.1", 0).value();
};

const contender game_entered = enter_game<rondo_game>(subject);
const contender server_entered = enter_server<rondo_server>(subject);

}  // namespace
}  // namespace bench::mixed
