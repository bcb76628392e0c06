#include <deque>
#include <vector>

#include "benchmarks/contenders/libuv.hpp"
#include "benchmarks/io/net/libuv_sockets.hpp"
#include "benchmarks/scale/mixed_server.hpp"

namespace bench::mixed {
namespace {

/// libuv has no coroutines, so a script is a state machine. Its pool has 4 threads, and it reads the clock
/// once a step.
class libuv_game {
 public:
  explicit libuv_game(world& played) : world_{played}, timers_(played.timers()) {
    loop_.get()->data = this;
    for (uv_timer_t& timer : timers_) uv_timer_init(loop_.get(), &timer);
  }

  void restart(std::size_t index, microseconds delay) {
    arm(timers_[index], delay, [](uv_timer_t* fired) {
      libuv_game& self = of(fired->loop);
      self.world_.expire(self, static_cast<std::size_t>(fired - self.timers_.data()));
    });
  }
  void start_script() {
    script& started = scripts_.emplace_back();
    uv_timer_init(loop_.get(), &started.timer);
    started.timer.data = started.job.data = &started;
    pause(started);
  }
  void step() { uv_run(loop_.get(), UV_RUN_NOWAIT); }
  void run() { loop_.run(); }

 private:
  struct script {
    uv_timer_t timer;
    uv_work_t job;
    std::size_t path;
  };

  static libuv_game& of(uv_loop_t* loop) { return *static_cast<libuv_game*>(loop->data); }

  static void arm(uv_timer_t& timer, microseconds delay, uv_timer_cb fire) {
    uv_timer_start(&timer, fire, static_cast<std::uint64_t>(std::chrono::round<milliseconds>(delay).count()),
                   0);
  }

  void pause(script& paused) {
    if (!world_.is_open()) return;
    arm(paused.timer, world_.pause(),
        [](uv_timer_t* fired) { of(fired->loop).wake(*static_cast<script*>(fired->data)); });
  }

  void wake(script& woken) {
    if (!world_.wants_a_job()) return pause(woken);
    const auto on_pool = [](uv_work_t* job) { static_cast<script*>(job->data)->path = find_path(); };
    uv_queue_work(loop_.get(), &woken.job, on_pool, [](uv_work_t* job, int) {
      script& resumed = *static_cast<script*>(job->data);
      of(job->loop).world_.take_path(resumed.path);
      of(job->loop).pause(resumed);
    });
  }

  world& world_;
  std::vector<uv_timer_t> timers_;
  std::deque<script> scripts_;
  libuv_loop loop_;
};

/// An answer goes with no request, as the kernel takes it at once.
class libuv_server {
 public:
  explicit libuv_server(crowd& clients)
      : clients_{clients}, port_{sockets::start_listening(loop_, listener_, accept)} {
    loop_.get()->data = this;
  }

  [[nodiscard]] std::uint16_t port() const { return port_; }
  void step() { uv_run(loop_.get(), UV_RUN_NOWAIT); }

 private:
  struct connection {
    uv_tcp_t socket;
    uv_timer_t idle;
  };

  static libuv_server& of(uv_loop_t* loop) { return *static_cast<libuv_server*>(loop->data); }

  static void accept(uv_stream_t* listener, int /*status*/) {
    const auto timeout = static_cast<std::uint64_t>(idle_timeout().count());
    libuv_server& self = of(listener->loop);
    connection& made = self.connections_.emplace_back();
    uv_tcp_init(listener->loop, &made.socket);
    uv_timer_init(listener->loop, &made.idle);
    made.socket.data = made.idle.data = &made;
    uv_accept(listener, sockets::as_stream(made.socket));
    uv_read_start(sockets::as_stream(made.socket), sockets::lend_buffer<65536>, read);
    uv_timer_start(&made.idle, time_out, timeout, timeout);
    self.clients_.accepted();
  }

  static void read(uv_stream_t* socket, ssize_t count, const uv_buf_t* buffer) {
    if (count <= 0) return;
    uv_timer_again(&static_cast<connection*>(socket->data)->idle);
    const uv_buf_t answer = uv_buf_init(buffer->base, static_cast<unsigned>(count));
    if (uv_try_write(socket, &answer, 1) == count) of(socket->loop).clients_.echoed(answer.len);
  }

  static void time_out(uv_timer_t* idle) {
    if (!of(idle->loop).clients_.dismisses()) return;
    uv_close(as_handle(static_cast<connection*>(idle->data)->socket), nullptr);
    uv_close(as_handle(*idle), nullptr);
  }

  crowd& clients_;
  std::deque<connection> connections_;
  uv_tcp_t listener_{};
  libuv_loop loop_;
  std::uint16_t port_;
};

const contender game_entered = enter_game<libuv_game>("libuv");
const contender server_entered = enter_server<libuv_server>("libuv");

}  // namespace
}  // namespace bench::mixed
