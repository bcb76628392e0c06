#pragma once

// The HTTP server.

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <rondo/http.hpp>

#include "tests/stress/posix/scripts/common.hpp"

namespace stress {

inline promise<> answer_request(scene& s, rondo::http::request asked, rondo::http::response answer) {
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
inline promise<> ask_by_http(scene& s, rondo::scope& life, rondo::http::server server) {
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

inline void http(scene& s) {
  const auto handler = [&s, counted = std::make_shared<decltype(s.keepsake())>(s.keepsake())](
                           const rondo::http::request& asked, const rondo::http::response& answer) {
    return answer_request(s, asked, answer);
  };
  const rondo::http::server server = rondo::http::listen(s.life(), "127.0.0.1", 0, handler).value();
  s.watch(server);
  s.allow_harm([server] { server.close_now(); });
  s.await(ask_by_http(s, s.life(), server));
}

// The socket echoes what follows the head, and outlasts its server.
inline void http_upgrades(scene& s) {
  const auto refuse = [&s](const rondo::http::request&, const rondo::http::response&) {
    s.check(false, "an upgrade came as a request");
  };
  const std::string path = s.new_path();
  const rondo::http::server server =
      rondo::http::serve(rondo::local::listen(s.life(), path).value(), refuse).value();
  s.on<event::upgrade>(server, s.watch(server), [&s, server](const event::upgrade& given) {
    server.close();
    s.await(watched_stream{s, given.socket}.pipe(given.socket));
  });
  s.allow_harm([server] { server.close_now(); });
  allow_cancel(
      s, rondo::local::connect(
             s.life(), path, expect_value<stream>(s, [&s](const stream& connected) {
               connected.write("GET / HTTP/1.1\r\nHost: x\r\nConnection: upgrade\r\nUpgrade: echo\r\n\r\n");
               expect_echo(s, {s, connected});
             })));
}

}  // namespace stress
