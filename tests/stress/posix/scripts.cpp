// A short use of each feature. Each checks what it can, and says what mischief may do to its handles.

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <rondo/fs.hpp>
#include <rondo/http.hpp>
#include <rondo/net.hpp>
#include <rondo/process/cluster.hpp>
#include <rondo/process/exec.hpp>
#include <rondo/process/signal.hpp>
#include <rondo/rondo.hpp>
#include <rondo/worker.hpp>

#include "tests/stress/posix/stage.hpp"

namespace stress {
namespace {

using namespace std::chrono_literals;
namespace event = rondo::event;
namespace fs = rondo::fs;
using rondo::promise;
using rondo::result;
using rondo::stream;

const std::string noise = [] {
  support::dice dice{1};
  std::string bytes(std::size_t{1} << 19U, 0);
  for (char& each : bytes) each = static_cast<char>(dice.below(256));
  return bytes;
}();

/// Half of the time, enough to fill the system's buffers.
std::string_view some_bytes(scene& s) {
  const std::size_t size = s.dice.one_in(2) ? noise.size() / 2 : 1;
  return std::string_view{noise}.substr(s.dice.below(1000U), size + s.dice.of_any_size(17));
}

std::chrono::nanoseconds a_moment(scene& s) { return std::chrono::nanoseconds{s.dice.of_any_size(20)}; }

/// A stream, with all that mischief may do to any.
struct watched_stream : stream {
  watched_stream(scene& s, const stream& opened) : stream(opened), state(&s.watch(opened)) {
    s.allow([opened] { opened.pause(), opened.resume(); });
    s.allow([&s, opened] {
      opened.pause();
      s.loop().set_timeout(a_moment(s), [opened] { opened.resume(); });
    });
    s.allow([&s, opened] { opened.set_high_water_mark(s.dice.of_any_size(18)); });
    s.allow_harm([opened] { opened.close(prank); });
    s.allow_harm([opened] { opened.end(); });
    s.allow_harm([&s, opened] { opened.set_idle_timeout(a_moment(s)); });
  }

  const scene::watched* state;
};

/// Writes `bytes` in pieces, heeding congestion, and ends. `then` follows `finish`.
void pour(
    scene& s, const watched_stream& to, std::string_view bytes, const std::function<void()>& then = [] {}) {
  const auto go_on = [&s, to, &left = s.keep(bytes)](event::drain) {
    while (!left.empty()) {
      const std::string_view piece = left.substr(0, left.size() / 4 + s.dice.of_any_size(16));
      left.remove_prefix(piece.size());
      if (!to.write(piece)) return;
    }
    to.end();
  };
  s.add_goal();
  s.on<event::finish>(to, *to.state, [&s, then](event::finish) { s.reach_goal(), then(); });
  s.on<event::drain>(to, *to.state, go_on);
  go_on({});
}

/// Expects `bytes` in order, and then the end.
void expect_bytes(scene& s, const watched_stream& from, std::string_view bytes) {
  std::string_view& left = s.keep(bytes);
  s.add_goal();
  s.on<event::data>(from, *from.state, [&s, from, &left](const event::data& next) {
    s.check(!from.paused(), "data came during a pause");
    s.check(left.starts_with(next.bytes), "bytes were lost, or out of order");
    left.remove_prefix(std::min(left.size(), next.bytes.size()));
  });
  s.on<event::end>(from, *from.state, [&s, &left](event::end) {
    left.empty() ? s.reach_goal() : s.fail(rondo::errc::ended_early);
  });
}

void expect_echo(scene& s, const watched_stream& peer) {
  const std::string_view bytes = some_bytes(s);
  expect_bytes(s, peer, bytes);
  pour(s, peer, bytes);
}

/// Expects `calls` calls of the callback that `start` is given, and none after a cancel.
void expect_calls(scene& s, int calls, auto start) {
  struct record {
    std::function<void()> cancel;
    int left;
  };
  record& calling = s.keep(record{{}, calls});
  s.add_goal();
  const auto handle = scene::granted(start(s.cue(std::function<void()>{[&s, &calling, calls] {
    s.check(--calling.left >= 0, "a callback came after its cancel, or twice");
    if (calling.left == 0) s.reach_goal();
    if (calling.left == 0 && calls > 1) calling.cancel();
  }})));
  calling.cancel = [handle] { handle.cancel(); };
  s.allow([handle] { handle.unref().ref(); });
  if constexpr (requires { handle.refresh(); })
    s.allow([handle, &calling] { return calling.left != 0 && handle.refresh(); });
  s.allow_harm([&calling] { calling.left = 0, calling.cancel(); });
}

void callbacks(scene& s) {
  namespace phase = rondo::phase;
  rondo::scope& life = s.life();
  expect_calls(s, 1, [&](auto f) { return life.set_timeout(a_moment(s), std::move(f)); });
  expect_calls(s, 3, [&](auto f) { return life.set_interval(a_moment(s), std::move(f)); });
  expect_calls(s, 1, [&](auto f) { return life.set_immediate(std::move(f)); });
  expect_calls(s, 1, [&](auto f) { return life.next_tick(std::move(f)); });
  expect_calls(s, 1, [&](auto f) { return life.queue_microtask(std::move(f)); });
  expect_calls(s, 3, [&](auto f) { return life.schedule<phase::idle>(std::move(f)); });
  expect_calls(s, 1, [&](auto f) { return life.schedule<phase::close>(std::move(f)); });
}

// A job posts in order, and before its `done`. Posts belong to no scope.
void threads(scene& s) {
  constexpr int posts = 20;
  int& arrived = s.keep(0);
  s.add_goal();
  const rondo::notifier bell = scene::granted(s.life().notifier(s.cue([&s] { s.reach_goal(); })));
  bell.unref();
  bell.notify();
  s.allow_harm([bell] { bell.cancel(); });

  auto work = [&s, &arrived, sender = s.loop().sender(), counted = s.keepsake()] {
    for (int number = 0; number < posts; ++number)
      sender.post([&s, &arrived, number, kept = s.keepsake()] {
        s.check(arrived++ == number, "posts were out of order");
        s.make_mischief();
      });
  };
  bool& cancelled = s.keep(false);
  s.add_goal();
  const auto job = scene::granted(s.life().queue_work(std::move(work), s.cue([&](const result<>& outcome) {
    s.check(!cancelled, "a job was done after its cancel");
    if (!outcome) return s.fail(outcome.error());
    s.check(arrived == posts, "a job overtook its posts");
    s.reach_goal();
  })));
  s.allow_harm([job, &cancelled] { cancelled = true, job.cancel(); });
}

promise<int> count_down(scene& s, rondo::scope& life, int depth) {
  const auto counted = s.keepsake();
  co_await rondo::sleep(life, a_moment(s) / 8);
  s.check_playing();
  if (depth == 0) co_return 1;
  promise<int> left = count_down(s, life, depth - 1);
  promise<int> right = rondo::with_timeout(life, count_down(s, life, depth - 1), 1h);
  s.make_mischief();
  const auto [first, second] = co_await rondo::all(std::move(left), std::move(right));
  s.check_playing();
  co_return first + second;
}

promise<> add_up(scene& s, rondo::scope& life) {
  const rondo::loop_ref loop = life;
  const int leaves = co_await count_down(s, life, 2);
  s.check(leaves == 4, "a wrong sum");
  promise<> job = loop.queue_work([kept = s.keepsake()] {});  // it may still run as the loop is destroyed
  s.make_mischief();
  co_await job;
  s.check_playing();
  co_await rondo::race(rondo::next_immediate(loop), rondo::sleep(loop, a_moment(s)));
}

void coroutines(scene& s) {
  s.await(s.life().spawn([&s, counted = s.keepsake()](rondo::scope& life) { return add_up(s, life); }));
}

void promises(scene& s) {
  const rondo::deferred<> gate{s.life()};
  s.await(gate.promise().then([&s] { return rondo::next_immediate(s.loop()); }).finally(s.keepsake()));
  s.allow([gate] { gate.resolve(); });
  s.allow_harm([gate] { gate.reject(prank); });
  scene::granted(s.life().set_timeout(a_moment(s), s.cue([gate] { gate.resolve(); })));
}

void pipes(scene& s) {
  const auto [source, inlet] = rondo::local::pair(s.life()).value();
  const auto [outlet, sink] = rondo::local::pair(s.life()).value();
  const std::string_view bytes = some_bytes(s);
  expect_bytes(s, {s, sink}, bytes);
  s.await(watched_stream{s, inlet}.pipe(watched_stream{s, outlet}));
  pour(s, {s, source}, bytes);
}

promise<> echo(scene& s, stream socket) {
  const auto counted = s.keepsake();
  for (;;) {
    const std::string bytes = co_await socket.read();
    if (bytes.empty()) co_return;
    s.make_mischief();
    co_await socket.write(bytes);
  }
}

/// Echoes one connection, by a pipe or a coroutine.
void serve_once(scene& s, const rondo::server& server) {
  s.on<event::connection>(server, s.watch(server), [&s, server](const event::connection& accepted) {
    const watched_stream socket{s, accepted.socket};
    server.close();
    if (s.dice.one_in(2)) return s.await(socket.pipe(socket));
    socket.spawn([&s](const stream& owned) { return echo(s, owned); });
  });
  s.allow([server] { server.pause(), server.resume(); });
}

auto echo_client(scene& s) {
  s.add_goal();
  return s.cue([&s](const result<stream>& connected) {
    if (!connected) return s.fail(connected.error());
    s.reach_goal();
    expect_echo(s, {s, *connected});
  });
}

void tcp(scene& s) {
  const rondo::server server = rondo::tcp::listen(s.life(), "127.0.0.1", 0).value();
  serve_once(s, server);
  const auto connecting = scene::granted(rondo::tcp::connect(s.life(), server.address(), echo_client(s)));
  s.allow_harm([connecting] { connecting.cancel(); });
}

void local_sockets(scene& s) {
  const std::string path = s.new_path();
  serve_once(s, rondo::local::listen(s.life(), path).value());
  const auto connecting = scene::granted(rondo::local::connect(s.life(), path, echo_client(s)));
  s.allow_harm([connecting] { connecting.cancel(); });
}

promise<> look_up_names(scene& s, rondo::scope& life) {
  const rondo::loop_ref loop = life;
  promise<std::vector<rondo::address>> by_name = rondo::dns::lookup(loop, "localhost");
  const std::vector<rondo::address> numeric = co_await rondo::dns::lookup(loop, "127.0.0.1");
  s.make_mischief();
  const std::vector<rondo::address> named = co_await by_name;
  s.check_playing();
  s.check(std::ranges::find(named, numeric.front()) != named.end(), "a look-up was wrong");
}

void names(scene& s) { s.await(look_up_names(s, s.life())); }

promise<> ask_by_datagram(scene& s, rondo::scope& /*owner*/, rondo::udp::socket client,
                          rondo::udp::socket server) {
  const std::string_view question = some_bytes(s).substr(0, 1000);
  constexpr int burst = 5;
  for (int each = 0; each < burst; ++each) client.send(question.substr(static_cast<std::size_t>(each / 4)));
  for (int each = 0; each < burst; ++each) {
    const rondo::udp::datagram answer = co_await client.receive();
    s.check_playing();
    s.check_if_calm(answer.bytes == question.substr(static_cast<std::size_t>(each / 4)), "a wrong datagram");
    s.make_mischief();
  }
  client.close();
  server.close();
}

void udp(scene& s) {
  const rondo::udp::socket server = rondo::udp::bind(s.life(), "127.0.0.1", 0).value();
  const rondo::udp::socket client = rondo::udp::connect(s.life(), "127.0.0.1", server.port()).value();
  s.watch(client);
  s.on<event::datagram>(server, s.watch(server),
                        [server](const event::datagram& asked) { server.send(asked.bytes, asked.from); });
  s.allow([server] { server.pause(), server.resume(); });
  s.await(ask_by_datagram(s, s.life(), client, server));
}

void descriptor_watches(scene& s) {
  const auto [near, far] = rondo::local::pair(s.life()).value();
  const rondo::descriptor_watch watch = rondo::watch_descriptor(s.life(), near.native_handle()).value();
  const scene::watched& state = s.watch(watch);
  s.on<event::writable>(watch, state, [peer = far](event::writable) { peer.close(); });
  s.on<event::readable>(watch, state, [watch](event::readable) { watch.close(); });
  near.close();
  s.allow([watch] { watch.set_interest(rondo::interest::none), watch.set_interest(rondo::interest::both); });
}

promise<> use_files(scene& s, rondo::scope& life) {
  const rondo::loop_ref loop = life;
  const std::string path = s.new_path();
  const std::string_view bytes = some_bytes(s).substr(0, 5000);
  co_await fs::write_file(loop, path, bytes);
  s.make_mischief();
  const fs::file file = co_await fs::open(loop, path, fs::open_mode::append);
  promise<> writing = fs::write(loop, file, "!");
  promise<> closing = fs::close(loop, file);
  s.make_mischief();
  co_await rondo::all(std::move(writing), std::move(closing));
  const std::string found = co_await fs::read_file(loop, path);
  s.check_playing();
  s.check(found == std::string{bytes} + '!', "a file has the wrong bytes");
  co_await fs::remove_all(loop, path);
}

void files(scene& s) { s.await(use_files(s, s.life())); }

void file_streams(scene& s) {
  const std::string& path = s.keep(s.new_path());
  const std::string_view bytes = some_bytes(s);
  const watched_stream out{s, fs::open_write_stream(s.life(), path).value()};
  pour(s, out, bytes,
       [&s, &path, bytes] { expect_bytes(s, {s, fs::open_read_stream(s.life(), path).value()}, bytes); });
}

void file_watchers(scene& s) {
  const std::string folder = s.new_path();
  fs::make_directory_sync(folder).value();
  const fs::watcher watcher = fs::watch(s.life(), folder).value();
  s.on<event::change>(watcher, s.watch(watcher), [watcher](const event::change& change) {
    if (change.name == "last") watcher.close();
  });
  for (const char* name : {"/first", "/last"}) fs::write_file_sync(folder + name, "x").value();
}

// By default this signal is ignored.
void signals(scene& s) {
  const auto watcher = rondo::process::watch_signal(s.life(), SIGURG).value().ref();
  s.on<event::signal>(watcher, s.watch(watcher), [watcher](const event::signal&) { watcher.close(); });
  s.await(rondo::process::next_signal(s.life(), SIGURG).then([] {}));
  (void)std::raise(SIGURG);
}

void workers(scene& s) {
  constexpr int messages = 12;
  const auto body = [](rondo::loop&, rondo::port<std::string> port) {
    port.on<event::message>([port](std::string text) { port.send(std::move(text)); });
  };
  const auto text_of = [](int number) { return std::string(40, 'x') + std::to_string(number); };
  const auto worker = rondo::start_worker<std::string>(s.life(), body, {.high_water_mark = 4}).value();
  int& heard = s.keep(0);
  s.add_goal();
  scene::granted(worker.on<event::message>(s.cue([&s, &heard, text_of](const std::string& text) {
    s.check(text == text_of(heard++), "messages were out of order");
  })));
  scene::granted(worker.on<event::error>(s.cue([&s](const rondo::error& why) { s.fail(why); })));
  scene::granted(worker.on<event::exit>(s.cue([&s, &heard](const event::exit&) {
    heard == messages ? s.reach_goal() : s.fail(rondo::errc::ended_early);
    heard = -1;
  })));
  for (int number = 0; number < messages; ++number) worker.send(text_of(number));
  worker.end();
  s.allow([worker] { worker.unref(), worker.ref(); });
  s.allow_harm([worker] { worker.stop(); });
}

void children(scene& s) {
  const rondo::child child = rondo::spawn(s.life(), {"cat"}).value();
  const std::string_view bytes = some_bytes(s);
  s.add_goal();
  s.on<event::exit>(child, s.watch(child), [&s](const event::exit& ended) {
    s.check_if_calm(ended.code == 0, "a child failed");
    s.reach_goal();
  });
  expect_bytes(s, {s, child.out()}, bytes);
  pour(s, {s, child.in()}, bytes);
  s.allow_harm([child] { child.kill(SIGKILL); });
}

void exec(scene& s) {
  const std::string_view bytes = some_bytes(s);
  s.await(rondo::exec(s.life(), {"cat"}, {.input = bytes}).then([&s, bytes](const rondo::exec_result& ran) {
    s.check(ran.out == bytes, "a child's output was wrong");
  }));
}

promise<> ask_by_message(scene& s, rondo::scope& /*owner*/, rondo::forked_child child) {
  const std::string text = '"' + std::string(some_bytes(s).size(), 'x') + '"';
  co_await child.send("1");
  s.make_mischief();
  child.send(text);
  const auto [first, second] = co_await rondo::all(child.receive(), child.receive());
  s.check_playing();
  s.check_if_calm(first == "1" && second == text, "messages were lost, or out of order");
  child.disconnect();
}

void forks(scene& s) {
  const rondo::forked_child child =
      rondo::fork(s.life(), rondo::shell("exec cat <&3 >&3 2>&-").with_clean_env()).value();
  s.watch(static_cast<const rondo::child&>(child));
  s.watch(child.channel());
  s.await(ask_by_message(s, s.life(), child));
  s.allow_harm([child] { child.kill(SIGKILL); });
}

// The worker joins, takes one connection and drops it, and leaves when it is asked to. Its socket does not
// block.
void cluster(scene& s) {
  const rondo::command worker = rondo::shell(
      "exec <&4 >/dev/null 2>&-; printf J >&4; until head -c 1; do :; done; "
      "printf T >&4; until cat; do :; done");
  const rondo::cluster::primary primary =
      rondo::cluster::listen(s.life(), "127.0.0.1", 0, worker.with_clean_env(), {.workers = 1}).value();
  const scene::watched& state = s.watch(primary);
  s.add_goal();
  s.on<event::worker_exit>(primary, state, [&s, &exits = s.keep(0)](const event::worker_exit& left) {
    if (!left.was_online || !left.was_retired) s.fail(rondo::errc::ended_early);
    if (++exits == 1) s.reach_goal();
  });
  const auto visit = [primary](const stream& client) {
    return client.read_all().then([primary] { primary.close(); });
  };
  s.await(rondo::tcp::connect(s.life(), primary.address()).then(visit));
  s.allow_harm([primary] { primary.close_now(); });
  s.allow_harm([primary] { (void)primary.add_worker(); });
  s.allow_harm([primary] {
    (void)rondo::detail::capture([&] {
      for (const rondo::child& each : primary.workers()) each.kill(SIGKILL);
    });
  });
}

promise<> answer_request(scene& s, rondo::http::request asked, rondo::http::response answer) {
  const auto counted = s.keepsake();
  s.check_playing();
  answer.set_header("Content-Length", asked.header("Content-Length").value_or(""));
  s.make_mischief();
  if (s.dice.one_in(2)) {
    co_await asked.body().pipe(answer.body());
  } else {
    const std::string body = co_await asked.read_all();
    s.make_mischief();
    answer.end(body);
  }
}

// Two requests in one go.
promise<> ask_by_http(scene& s, rondo::scope& life, rondo::http::server server) {
  const std::string_view body = some_bytes(s);
  const stream connected = co_await rondo::tcp::connect(life, server.address());
  const watched_stream socket{s, connected};
  const std::string head = "POST / HTTP/1.1\r\nHost: x\r\nContent-Length: " + std::to_string(body.size());
  for (const char* rest : {"\r\n\r\n", "\r\nConnection: close\r\n\r\n"})
    socket.write((head + rest).append(body));
  for (int each = 0; each < 2; ++each) {
    std::optional<std::string> line = co_await socket.read_line();
    if (line != "HTTP/1.1 200 OK") co_await rondo::rejected(socket.get_loop(), std::errc::protocol_error);
    while (line && !line->empty()) line = co_await socket.read_line();
    s.make_mischief();
    const std::string echoed = co_await socket.read_exactly(body.size());
    s.check(echoed == body, "a body was wrong");
  }
  socket.close();
  server.close();
}

void http(scene& s) {
  const auto handler = [&s, counted = std::make_shared<decltype(s.keepsake())>(s.keepsake())](
                           const rondo::http::request& asked, const rondo::http::response& answer) {
    return answer_request(s, asked, answer);
  };
  const rondo::http::server server = rondo::http::listen(s.life(), "127.0.0.1", 0, handler).value();
  s.watch(server);
  s.allow_harm([server] { server.close_now(); });
  s.await(ask_by_http(s, s.life(), server));
}

constexpr std::array all{
    script{"callbacks", callbacks},
    script{"threads", threads},
    script{"promises", promises},
    script{"coroutines", coroutines},
    script{"pipes", pipes},
    script{"tcp", tcp},
    script{"local_sockets", local_sockets},
    script{"names", names},
    script{"udp", udp},
    script{"descriptor_watches", descriptor_watches},
    script{"files", files},
    script{"file_streams", file_streams},
    script{"file_watchers", file_watchers},
    script{"signals", signals},
    script{"workers", workers},
    script{"children", children},
    script{"exec", exec},
    script{"forks", forks},
    script{"cluster", cluster},
    script{"http", http},
};

}  // namespace

std::span<const script> scripts() { return all; }

}  // namespace stress
