#include <array>
#include <chrono>
#include <ctime>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include <rondo/http.hpp>
#include <rondo/rondo.hpp>

#include "tests/http/site.hpp"
#include "tests/support/faults.hpp"
#include "tests/support/pollers.hpp"

namespace {

using namespace http_test;
using namespace std::chrono_literals;
using rondo::errc;
using rondo::promise;
using testing::HasSubstr;
using testing::StartsWith;

constexpr std::size_t mebibyte = std::size_t{1} << 20U;
const std::string kept_alive = "Connection: keep-alive\r\nKeep-Alive: timeout=5\r\n";
const std::string failed = "500 the server has failed\n";
const std::string upgrading = "Connection: upgrade\r\nUpgrade: echo\r\n";

/// The value or the error's message, once there is one.
std::shared_ptr<std::string> outcome_of(rondo::loop_ref loop, const promise<std::string>& awaited) {
  auto text = std::make_shared<std::string>();
  [](rondo::loop_ref, promise<std::string> of, std::shared_ptr<std::string> into) -> promise<> {
    const rondo::result<std::string> got = co_await of.settled();
    *into = got ? *got : got.error() == errc::cancelled ? "cancelled" : got.error().message();
  }(loop, awaited, text);
  return text;
}

struct Http : support::poller_test, site {
  Http() : site([this] { step(); }) { listen_on_tcp(loop); }

  // Whatever a test has done, nothing is left once its clients have gone.
  void TearDown() override {
    if (has_loop) {
      EXPECT_EQ(take_errors(), "");
      server.close();
      until([this] { return !server.active() && !alive(); });
    }
    destroy_loop();
  }

  void use_small_buffers() {
    server.close_now();
    listen_locally(loop);
  }

  std::string await(const promise<std::string>& awaited) const {
    const auto text = outcome_of(loop, awaited);
    until([&] { return !text->empty(); });
    return *text;
  }

  void echo_upgrades() const {
    server.on<event::upgrade>([](const event::upgrade& given) {
      given.socket.write(std::string{given.request.target()} + ':');
      given.socket.pipe(given.socket);
    });
  }

  bool has_loop = true;
};
SUPPORT_ON_EVERY_POLLER(Http);

TEST_P(Http, ARequestGivesItsPartsAsTheyWereSent) {
  raw_client client = connect();
  hold(client, get("/hold?a=%20?b", "X-Two:  one \r\nx-two: two\r\nEmpty:\r\n", "PURGE"));
  const http::request first = *asked;
  EXPECT_EQ(first.peer().value().host(), "127.0.0.1");
  answer->end();
  hold(client, post("http://h/hold", 3));

  std::string parts;
  for (const auto part : {first.method(), first.target(), first.version(), first.path(), first.query()})
    parts.append(part) += '|';
  for (const http::field& each : first.headers())
    parts.append(each.name).append("=").append(each.value) += '|';
  EXPECT_EQ(parts, "PURGE|/hold?a=%20?b|1.1|/hold|a=%20?b|Host=h|X-Two=one|x-two=two|Empty=|");
  EXPECT_EQ(first.header("X-TWO"), "one");
  EXPECT_FALSE(first.header("X") || first.content_length() || first.peer());
  EXPECT_EQ(asked->content_length(), 3U);
  answer->end();
}

TEST(PercentDecode, EachEscapeIsOneByteAndIsDecodedOnce) {
  EXPECT_EQ(http::percent_decode({}).value(), "");
  EXPECT_EQ(http::percent_decode("/a%20b+%c3%A9%2541").value(), "/a b+\xc3\xa9%41");
  EXPECT_EQ(http::percent_decode("%00").value(), std::string(1, '\0'));
  for (const std::string bad : {"%", "%4", "%4g", "%-1", "%+1", "% 1", "%%4"})
    EXPECT_EQ(http::percent_decode("%41" + bad).error().message(),
              "percent_decode '" + bad + "': not two hexadecimal digits");
}

TEST_P(Http, TheServerFramesEachResponse) {
  raw_client client = connect();
  const auto head_after = [&](const char* method, const std::function<void()>& act) {
    hold(client, get("/hold", "", method));
    act();
    EXPECT_TRUE(answer->head_sent() && !answer->is_open());
    return client.head();
  };
  EXPECT_EQ(head_after("GET",
                       [&] {
                         answer->status(404).add_header("A", "1").add_header("B", "2").add_header("a", "3");
                         answer->set_header("a", " 4 ").add_header("B", "5").end();
                       }),
            "HTTP/1.1 404 Not Found\r\nB: 2\r\na: 4\r\nB: 5\r\n" + kept_alive + "Content-Length: 0\r\n\r\n");
  const std::string ok = "HTTP/1.1 200 OK\r\n" + kept_alive;
  EXPECT_EQ(head_after("HEAD", [&] { answer->end("hello"); }), ok + "Content-Length: 5\r\n\r\n");
  EXPECT_EQ(head_after("HEAD", [&] { answer->end(); }), ok + "\r\n");
  EXPECT_EQ(head_after("HEAD", [&] { answer->set_header("content-length", "7").end(); }),
            ok + "Content-Length: 7\r\n\r\n");
  EXPECT_EQ(head_after("HEAD", [&] { EXPECT_FALSE(answer->body().is_open()); }), ok + "\r\n");
  EXPECT_EQ(head_after("GET", [&] { answer->status(204).end("x"); }),
            "HTTP/1.1 204 No Content\r\n" + kept_alive + "\r\n");
  EXPECT_EQ(head_after("GET", [&] { EXPECT_TRUE(answer->status(304).write("x").closed()); }),
            "HTTP/1.1 304 Not Modified\r\n" + kept_alive + "\r\n");
  EXPECT_THAT(head_after("GET", [&] { answer->status(999).end(); }), StartsWith("HTTP/1.1 999 Unknown\r\n"));
  // The client has taken out the only Date.
  EXPECT_EQ(head_after("HEAD", [&] { answer->set_header("Date", "mine").end(); }), ok + "\r\n");
  EXPECT_EQ(client.send(get("/parts", "", "HEAD")).head(), ok + "\r\n");
  EXPECT_EQ(client.send(get("/parts")).head(), ok + "Transfer-Encoding: chunked\r\n\r\n");
  EXPECT_TRUE(client.through("\r\n0\r\n\r\n").ends_with("three\r\n0\r\n\r\n"));

  hold(client, get("/hold"));
  answer->set_header("Content-Length", 4).write("ab");
  EXPECT_EQ(client.through("ab").substr(0, 15), "HTTP/1.1 200 OK");
  answer->end("cd");
  answer->status(1).set_header("too", "late").end("ignored");
  EXPECT_EQ(client.bytes(2), "cd");
  EXPECT_THAT(client.send(get("/")).through("\r\n\r\n"), HasSubstr(" GMT\r\n"));
}

TEST_P(Http, EitherSideCanMakeAResponseTheLast) {
  const std::string last = "HTTP/1.1 200 OK\r\nConnection: close\r\n";
  for (const std::string& request :
       {get("/", "Connection: TE, Close\r\n"), std::string{"GET / HTTP/1.0\r\n\r\n"}}) {
    raw_client client = connect();
    EXPECT_EQ(client.send(request + get("/unserved")).head(), last + "Content-Length: 1\r\n\r\n");
    EXPECT_EQ(client.rest(), "/");
  }
  for (const char* value : {"close", "other, close"}) {
    raw_client client = connect();
    hold(client, get("/hold") + get("/unserved"));
    answer->set_header("Connection", value).end("bye");
    EXPECT_THAT(client.head(), HasSubstr("Connection: close\r\n"));
    EXPECT_EQ(client.rest(), "bye");
  }
  raw_client old = connect();
  EXPECT_THAT(old.send("GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n").head(), HasSubstr(kept_alive));
  EXPECT_EQ(old.bytes(1), "/");
  EXPECT_EQ(old.send("GET /parts HTTP/1.0\r\nConnection: keep-alive\r\n\r\n").head(), last + "\r\n");
  EXPECT_EQ(old.rest(), "one two three");
  EXPECT_EQ(requests, 6);
}

TEST_P(Http, PipelinedRequestsAreAnsweredInOrderHoweverTheyArrive) {
  const std::string batch = get("/later?1") + get("/2") + post("/all", 3) + "abc\r\n" + post("/unread", 4) +
                            "GET " + post_in_chunks("/pipe") +
                            "2;x=\"y\"\r\nde\r\n01\r\nf\r\n00;z\r\nA: b\r\n\r\n" +
                            post_in_chunks("/later?unread") + "1\r\nx\r\n0\r\n\r\n" + get("/parts") +
                            post_in_chunks("/all") + "0\r\n\r\n" + get("/pipe") + get("*", "", "OPTIONS");
  for (const std::size_t piece : {batch.size(), std::size_t{7}, std::size_t{1}}) {
    raw_client client = connect();
    for (std::size_t at = 0; at < batch.size(); at += piece) client.send(batch.substr(at, piece)), step();
    client.end();
    std::string replies;
    for (int left = 10; left > 0; --left) replies += client.reply() + '|';
    EXPECT_EQ(replies + client.rest(),
              "200 /later?1|200 /2|200 abc|200 /unread|200 def|200 /later?unread|200 one two three|200 |200 "
              "|200 *|");
  }
}

TEST_P(Http, AClientThatPipelinesWithoutReadingIsHeldBack) {
  use_small_buffers();
  for (const std::string route : {"/", "/later"}) {
    raw_client client = connect();
    const std::string target = route + '?' + std::string(8000, 'x');
    const std::size_t sent = client.flood(get(target), 16 * mebibyte);
    EXPECT_LT(sent, 4 * mebibyte);
    EXPECT_EQ(connect().ask(get("/beside")), "200 /beside");
    for (std::size_t left = sent / get(target).size(); left > 0; --left)
      ASSERT_TRUE(client.reply() == "200 " + target);
  }
}

TEST_P(Http, BodiesStreamBothWaysWithBackPressure) {
  use_small_buffers();
  raw_client client = connect();
  const std::string chunk = "8000\r\n" + std::string(0x8000, 'x') + "\r\n";
  const std::size_t sent = client.send(post_in_chunks("/pipe")).flood(chunk, 16 * mebibyte);
  EXPECT_LT(sent, 4 * mebibyte);
  std::string unsent = chunk.substr(sent % chunk.size()) + "0\r\n\r\n";
  const rondo::timer sender = loop.set_interval(1us, [&] { unsent.erase(0, client.offer(unsent)); });
  EXPECT_TRUE(client.reply() == "200 " + std::string((sent / chunk.size() + 1) * 0x8000, 'x'));
  sender.cancel();

  hold(client, post("/hold", 16 * mebibyte));
  EXPECT_LT(client.flood(chunk, 16 * mebibyte), 4 * mebibyte) << "nothing reads it";
  std::size_t written = 0;
  for (bool takes_more = true; takes_more && written < 16 * mebibyte; step(), written += chunk.size())
    takes_more = static_cast<bool>(answer->write(chunk));
  EXPECT_LT(written, 4 * mebibyte);
  for (; written < 9 * mebibyte; written += chunk.size()) answer->write(chunk);
  answer->end();
  EXPECT_EQ(client.reply().size(), written + 4);
}

TEST_P(Http, ABodyWaitsForAHandlerThatStillRuns) {
  other = [this](http::request request, http::response response) -> promise<> {
    response.status(202).end();
    co_await rondo::sleep(loop, 1ms);
    seen.add(co_await request.read_all());
  };
  for (const char* header : {"", "Connection: close\r\n"}) {
    raw_client client = connect();
    EXPECT_EQ(client.ask(post("/other", 4, header) + "body"), "202 ");
    EXPECT_EQ(client.ask(get("/next")), *header == 0 ? "200 /next" : "...");
    EXPECT_EQ(seen.take(), "body");
  }
  raw_client client = connect();
  hold(client, post("/hold", 4) + "body" + get("/next"));
  answer->end();
  EXPECT_EQ(client.reply(), "200 ");
  EXPECT_EQ(client.reply(), "200 /next");
  EXPECT_EQ(await(asked->read_all()), "cancelled") << "a body that was skipped must not look empty";
}

TEST_P(Http, ExpectIsAnsweredBeforeTheBodyComes) {
  raw_client client = connect();
  EXPECT_EQ(client.send(post("/all", 2, "Expect: 100-Continue\r\n")).head(), "HTTP/1.1 100 Continue\r\n\r\n");
  EXPECT_EQ(client.ask("hi"), "200 hi");
  EXPECT_EQ(client.ask("POST /all HTTP/1.0\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\nhi"),
            "200 hi");
}

TEST_P(Http, WhatCouldBeFramedInTwoWaysIsRefusedAndEndsTheConnection) {
  const auto with = [](const std::string& headers) {
    return get("/all", headers + "\r\n", "POST") + "0\r\n\r\n";
  };
  const std::string chunks = post_in_chunks("/all");
  const std::string chunked = "Transfer-Encoding: chunked";
  const std::string huge(16384, 'x');
  // clang-format off
  const std::vector<std::pair<std::string, std::string>> cases{
      {"400 ", with("Content-Length: 5\r\n" + chunked)},
      {"400 ", with(chunked + "\r\nContent-Length: 5")},
      {"400 the body's length", with("Transfer-Encoding: gzip\r\nContent-Length: 5")},
      {"400 ", with("Content-Length: 5\r\nContent-Length: 5")},
      {"400 ", with("Content-Length: 5, 5")},
      {"400 ", with("Content-Length: +5")},
      {"400 ", with("Content-Length: -0")},
      {"400 ", with("Content-Length: 0x5")},
      {"400 ", with("Content-Length:")},
      {"400 ", with("Content-Length: 18446744073709551621")},
      {"400 ", with("Content-Length : 5")},
      {"400 ", with(chunked + "\r\n" + chunked)},
      {"400 the only Transfer", with(chunked + ", gzip")},
      {"400 the only Transfer", with("Transfer-Encoding: gzip, chunked")},
      {"400 the only Transfer", with("Transfer-Encoding: xchunked")},
      {"400 the only Transfer", "POST /all HTTP/1.0\r\n" + chunked + "\r\n\r\n0\r\n\r\n"},
      {"400 ", with("Transfer-Encoding:\vchunked")},
      {"400 a line begins with a space", with("Transfer-Encoding:\r\n chunked")},
      {"400 a line ends in LF", with("A: b\n" + chunked)},
      {"400 ", with("A: b\r" + chunked)},
      {"400 ", with(std::string{"A: \0", 4})},
      {"400 there must be one Host", with("Host: other")},
      {"400 there must be one Host", "GET / HTTP/1.1\r\n\r\n"},
      {"400 the Host header", "GET / HTTP/1.1\r\nHost: a@b/c\r\n\r\n"},
      {"400 the target", get("all")},
      {"400 the target", get("*")},
      {"400 the request line", "GET /\r\n\r\n"},
      {"400 the request line", "PRI * HTTP/2.0\r\n\r\n"},
      {"400 this is not HTTP", "\x16\x03\x01"},
      {"400 a chunk is longer", chunks + "1\r\nab\r\n0\r\n\r\n"},
      {"400 a chunk is malformed", chunks + "10000000000000001\r\n"},
      {"400 a chunk is malformed", chunks + "0x1\r\n"},
      {"400 a chunk is malformed", chunks + "\r\n"},
      {"400 a chunk is malformed", chunks + "1;a=\"\r\n"},
      {"400 a line ends in LF", chunks + "1;a=\"\n\"\r\nx\r\n0\r\n\r\n"},
      {"400 a line ends in LF", chunks + "0\r\n\n"},
      {"417 ", with("Expect: more")},
      {"431 the headers", get('/' + huge)},
      {"431 a chunk's header", chunks + "1;" + huge},
      {"431 a chunk's header", chunks + "0\r\nA: " + huge + "\r\n\r\n"},
      {"413 ", post("/all", mebibyte + 1)},
      {"413 ", chunks + "100001\r\n" + std::string(mebibyte + 1, 'x')},
      {"501 ", get("h:1", "", "CONNECT")}};
  // clang-format on
  for (const auto& [expected, request] : cases) {
    SCOPED_TRACE(request.substr(0, 120));
    raw_client client = connect();
    client.send(get("/", "", "HEAD") + request + get("/smuggled")).head();
    EXPECT_THAT(client.reply(), StartsWith(expected));
    EXPECT_EQ(client.rest(), "");
  }
  EXPECT_TRUE(connect().send(get("/", "Expect: more\r\n", "HEAD")).rest().ends_with("\r\n\r\n"));
}

TEST_P(Http, EachLimitCanBeReached) {
  const std::string padding(16384 - get("/", "A: \r\n").size(), 'x');
  EXPECT_EQ(connect().ask(get("/", "A: " + padding + "\r\n")), "200 /");
  EXPECT_THAT(connect().ask(get("/", "A: x" + padding + "\r\n")), StartsWith("431"));
  EXPECT_EQ(connect().ask(post("/all", mebibyte) + std::string(mebibyte, 'x')).size(), mebibyte + 4);

  options.max_head_bytes = mebibyte;
  use_small_buffers();
  EXPECT_EQ(connect().ask(get('/' + std::string(300'000, 'x'))).size(), 300'005U);
  raw_client client = connect();
  hold(client, post_in_chunks("/hold") + "3\r\nabc\r\n0\r\n\r\n");
  EXPECT_EQ(await(asked->read_all(2)), "cancelled");
  EXPECT_EQ(client.reply(), "413 the body is too large\n");
}

TEST_P(Http, AHeadThatCouldNotBeSentAsItIsGives500) {
  raw_client client = connect();
  const auto expect_failure = [&](const std::string& cause, const std::function<void()>& act) {
    hold(client, get("/hold"));
    act();
    EXPECT_FALSE(answer->is_open());
    answer->status(200).end("unsent");
    EXPECT_EQ(client.reply(), failed);
    rest();
    EXPECT_EQ(errors.size(), 1U);
    EXPECT_THAT(take_errors(), HasSubstr(cause));
  };
  for (const std::string& value : std::array<std::string, 4>{"a\r\nB: c", "a\n", "\ra", {"a\0", 2}})
    expect_failure("line break", [&] { answer->set_header("A", value); });
  for (const char* name : {"", "A: b\r\nC", "A b", "A:", "\xe9"})
    expect_failure("not a header's name", [&] { answer->add_header(name, "x"); });
  for (const char* length : {"", "-1", "1, 1"})
    expect_failure("not a number", [&] { answer->set_header("Content-Length", length); });
  expect_failure("not a number", [&] { answer->set_header("Content-Length", -1); });
  for (const int status : {199, 1000}) expect_failure("200 to 999", [&] { answer->status(status); });
  expect_failure("only chunked", [&] { answer->set_header("Transfer-Encoding", "gzip"); });
  expect_failure("differs", [&] { answer->set_header("Content-Length", "1").end("ab"); });
}

TEST_P(Http, AFailureAfterTheHeadCutsTheBodyShort) {
  const auto expect_cut = [&](const char* length, const std::string& cause,
                              const std::function<void()>& act) {
    raw_client client = connect();
    hold(client, get("/hold") + get("/unserved"));
    if (length != nullptr) answer->set_header("Content-Length", length);
    answer->write("ab");
    rest();
    act();
    EXPECT_EQ(client.reply(), "200 ab...");
    EXPECT_THAT(take_errors(), HasSubstr(cause));
  };
  expect_cut("3", "differs", [&] { answer->end(); });
  expect_cut("3", "differs", [&] { answer->write("cd"); });
  expect_cut(nullptr, "has been sent", [&] { answer->set_header("A", "b"); });
  expect_cut(nullptr, "dropped", [&] { answer.reset(); });
  expect_cut(nullptr, "", [&] { answer->body().close(); });
}

TEST_P(Http, AHandlerThatFailsGives500AndIsReported) {
  raw_client client = connect();
  other = [](const http::request&, const http::response&) { return promise<>{}; };
  EXPECT_EQ(client.ask(get("/other")), failed);
  EXPECT_THAT(take_errors(), HasSubstr("dropped"));

  other = [this](http::request request, http::response response) -> promise<> {
    if (request.query() == "answered") response.end("fine");
    co_await rondo::sleep(loop, 1ms);
    co_await rondo::rejected(loop, rondo::error{errc::too_long}.because("its own trouble"));
  };
  for (const auto& [target, reply] : {std::pair{"/other", failed}, {"/other?answered", "200 fine"}}) {
    EXPECT_EQ(client.ask(post(target, 1) + "x"), reply);
    until([this] { return !errors.empty(); });
    EXPECT_THAT(take_errors(), HasSubstr("its own trouble"));
  }
  EXPECT_EQ(client.ask(get("/other?answered")), "200 fine");
  testing::internal::CaptureStderr();
  server.close_now();
  run();
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("HTTP server: its own trouble"));

#if RONDO_EXCEPTIONS
  listen_on_tcp(loop);
  other = [](const http::request&, const http::response&) -> promise<> {
    throw std::runtime_error{"thrown"};
  };
  EXPECT_EQ(connect().ask(get("/other")), failed);
  EXPECT_THAT(take_errors(), HasSubstr("thrown"));
#endif
}

TEST_P(Http, AnUpgradeHandsOverTheSocketWithWhatFollowedTheHead) {
  EXPECT_EQ(connect().ask(get("/plain", upgrading)), "200 /plain");
  echo_upgrades();
  EXPECT_EQ(connect().ask(get("/no-protocol", "Connection: upgrade\r\n")), "200 /no-protocol");
  EXPECT_EQ(connect().ask(post("/all", 2, upgrading) + "hi"), "200 hi");
  EXPECT_EQ(connect().send(get("h:1", "", "CONNECT") + get("/")).end().rest(), "h:1:" + get("/"));
  for (int laps_before = 0; laps_before < 4; ++laps_before) {  // the client's end comes at each moment
    raw_client client = connect();
    hold(client, get("/hold") + get("/up", upgrading) + "early");
    loop.set_immediate([this] { answer->end(); });
    for (int lap = 0; lap < laps_before; ++lap) step();
    EXPECT_EQ(client.end().reply(), "200 ");
    EXPECT_EQ(client.rest(), "/up:early");
  }
  raw_client client = connect();
  EXPECT_EQ(client.send(get("/up", upgrading)).through(":"), "/up:");
  server.close();
  until([this] { return closes == 1; });
  EXPECT_EQ(client.send("still here").end().rest(), "still here");
}

TEST_P(Http, AClientThatEndsItsSideEarlyIsToldWhy) {
  EXPECT_EQ(connect().end().rest(), "");
  EXPECT_EQ(connect().send("GET / HT").end().reply(), "400 the request is incomplete\n");
  raw_client client = connect();
  hold(client, post("/hold", 5) + "abc");
  client.end();
  EXPECT_EQ(await(asked->read_all()), "cancelled");
  EXPECT_EQ(client.reply(), "400 the body is incomplete\n");
}

TEST_P(Http, AClientMayLeaveAtAnyByte) {
  const support::descriptor_check descriptors;
  const std::string talk = post("/all", 2, "Expect: 100-continue\r\n") + "hi" + post_in_chunks("/pipe") +
                           "1\r\nx\r\n0\r\n\r\n" + get("/later") + get("/parts");
  for (std::size_t length = 0; length <= talk.size(); ++length) {
    raw_client client = connect();
    client.send(talk.substr(0, length));
    for (std::size_t lap = 0; lap < length % 7; ++lap) step();
    length % 2 == 0 ? client.reset() : client.close();
  }
  other = [this](http::request, http::response response) -> promise<> {
    const auto frame = counted.callback();
    const std::string block(65536, 'x');
    for (;;) co_await response.write(block);
  };
  connect().send(get("/other")).head();
  until([this] { return counted.alive() == 0; });

  if (support::is_wine()) {
    server.close();
    until([this] { return !server.active(); });
    GTEST_SKIP() << "the rest needs a reset, which under Wine looks like an ordinary end";
  }
  raw_client client = connect();
  hold(client, get("/hold"));
  client.reset();
  until([this] { return !answer->is_open(); });
  EXPECT_TRUE(answer->status(201).write("late").closed());
  rest();
  EXPECT_EQ(await(answer->write("later").awaited().then([] { return std::string{"sent"}; })), "cancelled");
  answer->end();
  server.close();
  until([this] { return closes == 1; });
}

TEST_P(Http, AHandlerMayCloseItsServerOrDestroyItsScope) {
  std::optional<rondo::scope> owner;
  std::function<void()> act;
  other = [&](http::request request, http::response response) -> promise<> {
    const auto frame = counted.callback();
    if (request.query() == "later") co_await rondo::sleep(loop, 0s);
    act();
    co_await rondo::sleep(loop, 0s);
    frame();
    response.end("done");
  };
  const auto outcome = [&](const char* target, std::function<void()> chosen) {
    server.close_now();
    serve(rondo::tcp::listen(owner.emplace(loop), "127.0.0.1", 0).value());
    act = std::move(chosen);
    const int before = counted.calls();
    const std::string reply = connect().ask(get(target) + get("/unserved"));
    until([this] { return counted.alive() == 0 && !server.active(); });
    return reply + (counted.calls() > before ? " finished" : " cancelled");
  };
  for (const char* target : {"/other", "/other?later"}) {
    EXPECT_EQ(outcome(target, [&] { server.close(); }), "200 done finished");
    EXPECT_EQ(outcome(target, [&] { server.close_now(); }), "... finished");
    EXPECT_EQ(outcome(target, [&] { owner.reset(); }), "... cancelled");
  }
  EXPECT_EQ(requests, 6);
}

TEST_P(Http, RequestsAndResponsesMayOutliveTheLoop) {
  raw_client reading = connect();
  raw_client queued = connect();
  raw_client writing = connect();
  reading.send(post("/all", 5) + "abc");
  hold(queued, get("/hold"));
  loop.set_timeout(1h, [kept = *answer] {});
  hold(writing, post("/hold", 5) + "abc");
  asked->body().pipe(answer->body());
  writing.through("abc");
  testing::internal::CaptureStderr();
  destroy_loop();
  has_loop = false;
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  EXPECT_EQ(asked->target(), "/hold");
  EXPECT_FALSE(answer->is_open());
}

TEST_P(Http, AnUnreferencedServerLetsTheLoopEnd) {
  EXPECT_TRUE(server.has_ref() && alive());
  EXPECT_FALSE(server.unref().has_ref());
  EXPECT_EQ(run(), 0);
  EXPECT_EQ(http::listen(loop, "127.0.0.1", server.port(), routes()).error(), std::errc::address_in_use);
  EXPECT_EQ(http::serve(rondo::server{}, routes()).error(), errc::closed);
}

/// Three requests that between them use all of a connection's parts. True if all went well.
bool talk_to(const site& served) {
  raw_client client = served.connect();
  client.send(post("/all", 2) + "hi" + post_in_chunks("/pipe") + "1\r\nx\r\n0\r\n\r\n" + get("/later")).end();
  for (const char* right : {"200 hi", "200 x", "200 /later"}) {
    const std::string reply = client.reply();
    if (reply == right) continue;
    EXPECT_TRUE(reply == failed || reply.ends_with("...")) << reply;
    return false;
  }
  return true;
}

TEST_P(Http, ASystemCallThatFailsCostsOneConnectionAtMost) {
  support::with_each_fault([](const support::injected_fault& fault) {
    std::optional<support::faults_held_back> quiet{std::in_place};
    const auto own = GetParam().make_loop();
    site served{[&] { own->step(); }};
    served.listen_on_tcp(own->ref());
    own->step();
    quiet.reset();
    EXPECT_TRUE(talk_to(served) || !fault.harmless());
    quiet.emplace();
    EXPECT_TRUE(talk_to(served));
    served.server.close();
    EXPECT_EQ(own->run(), 0);
  });
}

struct small_policy : rondo::default_policy {
  using clock = rondo::manual_clock;
  using queues = rondo::fixed<64, 32, 4 * mebibyte>;
};

struct HttpInTime : testing::Test, site {
  HttpInTime() : site([this] { loop.step(); }) { listen_locally(loop); }

  void pass(std::chrono::milliseconds time) {
    rest();
    loop.clock().advance(time);
    rest();
  }

  /// What the client gets after just that time, and not before.
  std::string after(std::chrono::milliseconds time, raw_client& client) {
    pass(time - 1ms);
    EXPECT_TRUE(client.is_quiet());
    pass(1ms);
    return client.reply();
  }

  std::unique_ptr<rondo::basic_loop<small_policy>> owned =
      std::make_unique<rondo::basic_loop<small_policy>>();
  rondo::basic_loop<small_policy>& loop = *owned;
  const std::string late = "408 the request took too long\n";
};

TEST_F(HttpInTime, AHeadHasAMinuteHoweverItTrickles) {
  raw_client silent = connect();
  EXPECT_EQ(after(60s, silent), late);
  for (const auto& [begun, more] : {std::pair{"GET / HTTP/1.1\r\n", "A: b\r\n"}, {"\r", "\n"}}) {
    raw_client slow = connect();
    slow.ask(get("/"));
    pass(4s);
    slow.send(begun);
    pass(30s);
    EXPECT_EQ(after(30s, slow.send(more)), late);
  }
}

TEST_F(HttpInTime, ABodyHasFiveMinutesUnlessTheHandlerIsTheSlowOne) {
  raw_client slow = connect();
  slow.send(post("/all", 2) + "a");
  pass(200s);
  EXPECT_EQ(slow.ask("b" + post("/all", 2)), "200 ab");
  pass(200s);
  EXPECT_EQ(after(100s, slow.send("a")), late);

  raw_client prompt = connect();
  hold(prompt, post("/hold", 2) + "ab");
  pass(1h);
  answer->end("worth the wait");
  EXPECT_EQ(prompt.reply(), "200 worth the wait");
  EXPECT_EQ(take_errors(), "");
}

TEST_F(HttpInTime, AnIdleConnectionIsKeptForFiveSeconds) {
  raw_client client = connect();
  for (const std::string target : {"/1", "/2", "/later"}) {
    pass(4s);
    EXPECT_EQ(client.ask(get(target)), "200 " + target);
  }
  EXPECT_EQ(after(5s, client), "...");
}

TEST_F(HttpInTime, ATimeoutOfZeroIsNone) {
  server.close_now();
  options.headers_timeout = options.request_timeout = options.keep_alive_timeout = options.stall_timeout = 0s;
  listen_locally(loop);
  raw_client client = connect();
  for (const std::string& piece : {std::string{}, post("/all", 1), std::string{"x"}})
    client.send(piece), pass(24h);
  hold(client, get("/hold"));
  client.end();
  pass(24h);
  answer->end();
  EXPECT_EQ(client.reply(), "200 x");
  EXPECT_EQ(client.head(), "HTTP/1.1 200 OK\r\nConnection: keep-alive\r\nContent-Length: 0\r\n\r\n");
}

TEST_F(HttpInTime, AClientThatTakesNothingIsClosedEvenIfItSends) {
  if (RONDO_OS_WINDOWS) GTEST_SKIP() << "it needs a local socket, whose buffers do not go on filling";
  raw_client client = connect();
  hold(client, get("/hold"));
  answer->write(std::string(mebibyte, 'x'));
  for (int round = 0; round < 3; ++round) pass(59s), client.bytes(200'000);
  pass(59s);
  EXPECT_TRUE(answer->is_open());
  for (int round = 0; round < 2; ++round) client.send("G"), pass(40s);
  EXPECT_FALSE(answer->is_open());

  raw_client ended = connect();
  hold(ended, get("/hold"));
  EXPECT_EQ(after(60s, ended.end()), "...");
}

TEST_F(HttpInTime, ClosingEndsTheIdleAndLetsTheRestFinish) {
  raw_client idle = connect();
  raw_client hurrying = connect();
  raw_client active = connect();
  idle.ask(get("/"));
  hurrying.ask(get("/"));
  hold(active, get("/hold") + get("/unserved"));
  server.close();
  server.close();
  pass(100ms);
  EXPECT_THAT(hurrying.send(get("/")).rest(), HasSubstr("Connection: close"));
  EXPECT_EQ(after(150ms, idle), "...");
  pass(1h);
  answer->end("finished");
  EXPECT_THAT(active.head(), HasSubstr("Connection: close"));
  EXPECT_EQ(active.rest(), "finished");
  EXPECT_EQ(closes, 0);
  pass(2s);  // for a client that never closes
  EXPECT_EQ(closes, 1);
  EXPECT_FALSE(loop.alive());
}

TEST_F(HttpInTime, ALoopOutOfRoomLosesAConnectionAndRecovers) {
  const auto nothing = [] {};
  for (const bool fills_slots : {true, false}) {
    int successes = 0;
    for (std::size_t room = 0; successes < 3; ++room) {
      ASSERT_LT(room, 200U);
      std::vector<rondo::timer> timers;
      std::vector<void*> blocks;
      rondo::detail::arena& memory = *rondo::loop_ref{loop}.core().memory;
      constexpr std::size_t block_bytes = 256;
      while (fills_slots && timers.emplace_back(loop.set_timeout(1000h, nothing))) continue;
      while (!fills_slots && blocks.emplace_back(memory.allocate(block_bytes)) != nullptr) continue;
      fills_slots ? timers.pop_back() : blocks.pop_back();
      const auto free_one = [&] {
        if (!timers.empty()) timers.back().cancel(), timers.pop_back();
        if (!blocks.empty()) memory.deallocate(blocks.back(), block_bytes), blocks.pop_back();
      };
      for (std::size_t freed = 0; freed < room; ++freed) free_one();
      const bool went_well = talk_to(*this);
      EXPECT_FALSE(went_well && room == 0 && fills_slots);
      successes += went_well ? 1 : 0;
      while (!timers.empty() || !blocks.empty()) free_one();
      pass(1s);
      ASSERT_TRUE(talk_to(*this));
      pass(1s);
    }
  }
}

TEST(HttpDate, IsWhatStrftimeWrites) {
  rondo::detail::date_line line;
  constexpr auto last = static_cast<std::time_t>(sizeof(std::time_t) > 4 ? 4'200'000'000 : 2'100'000'000);
  for (std::time_t time = 0; time < last; time += 86'400 * 9 + 3'671) {
    std::array<char, 64> expected{};
    std::strftime(expected.data(), expected.size(), "Date: %a, %d %b %Y %H:%M:%S GMT\r\n",
                  std::gmtime(&time));  // NOLINT(concurrency-mt-unsafe): the only thread
    ASSERT_EQ(line.at(std::chrono::sys_seconds{std::chrono::seconds{time}}), expected.data());
  }
}

}  // namespace
