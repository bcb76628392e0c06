// The calls that keep a queue of their own get every size. One that is a system call an item stops at 10,000.
// A row's time includes opening its sockets or starting its worker.

#include <string>
#include <utility>
#include <vector>

#include <rondo/fs.hpp>
#include <rondo/net.hpp>
#include <rondo/worker.hpp>

#include "benchmarks/harness/trial.hpp"
#include "benchmarks/scale/scheduling.hpp"

namespace bench::scale {
namespace {

namespace event = rondo::event;
using rondo::stream;

constexpr std::size_t most_system_calls = 10'000;

/// Writes a line for each item, heedless of congestion, and gives the other end to `consume`.
call through_a_stream(std::string_view name, std::size_t bytes,
                      void (*consume)(stream, stage&, std::size_t)) {
  const std::string line = std::string(bytes - 1, 'x') + '\n';
  return {name, "a stream", bytes, [=](stage& on, rondo::scope& owner) {
            const std::pair<stream, stream> ends = rondo::local::pair(owner).value();
            on.for_each_item([&](std::size_t) { return ends.first.write(line); });
            consume(ends.second, on, bytes);
          }};
}

void listen(stream in, stage& on, std::size_t bytes) {
  in.on<event::data>([&on, bytes, total = std::size_t{0}](const event::data& got) mutable {
    total += got.bytes.size();
    on.completed = total / bytes;
  });
}

rondo::promise<void> read_lines(stream in, stage& on) {
  for (; on.completed < on.items; ++on.completed) co_await in.read_line();
}

rondo::promise<void> read_in_one(stream in, stage& on, std::size_t bytes) {
  const std::string whole = co_await in.read_exactly(on.items * bytes);
  on.completed = whole.size() / bytes;
}

rondo::promise<void> send_to_itself(rondo::scope& owner, stage& on) {
  const rondo::udp::socket socket = rondo::udp::bind(owner, "127.0.0.1", 0).value();
  const rondo::address own = socket.address();
  const std::string datagram(small, 'x');
  for (; on.completed < on.items; ++on.completed) {
    co_await socket.send(datagram, own);
    co_await socket.receive();
  }
}

void echo_by_worker(stage& on, rondo::scope& owner) {
  const auto echo = [](rondo::loop& /*its_own*/, rondo::port<std::size_t> parent) {
    parent.on<event::message>([parent](std::size_t item) { parent.send(item); });
  };
  const auto other = rondo::start_worker<std::size_t>(owner, echo).value();
  other.on<event::message>([&on](std::size_t) { ++on.completed; });
  on.for_each_item([&](std::size_t item) { return other.send(item); });
}

/// One table holds the listeners of all the handles of a loop.
void listen_and_cancel(stage& on, rondo::scope& owner) {
  const stream heard = rondo::local::pair(owner).value().first;
  std::vector<rondo::listener> names;
  names.reserve(on.items);
  on.for_each_item([&](std::size_t) { names.push_back(heard.on<event::drain>([] {})); });
  on.for_each_item([&](std::size_t item) { on.completed += names[shuffled(on, item)].cancel() ? 1U : 0U; });
}

void open_and_close(stage& on, rondo::scope& /*owner*/) {
  on.for_each_item([&](std::size_t) {
    const auto [first, second] = rondo::local::pair(on.loop()).value();
    second.on<event::close>(counting_callback<>{&on.completed});
    first.close();
    second.close();
  });
}

void ask_for_status(stage& on, rondo::scope& /*owner*/) {
  on.for_each_item([&](std::size_t) {
    rondo::fs::stat(on.loop(), ".", [&on](const rondo::result<rondo::fs::file_status>& status) {
      check(status.has_value(), "the working directory has a status");
      ++on.completed;
    });
  });
}

}  // namespace

void add_io_calls(std::vector<call>& calls, std::size_t most_shared_items) {
  calls.insert(
      calls.end(),
      {through_a_stream("write, data", small, listen),
       through_a_stream("write, data", large, listen),
       through_a_stream("write, read_line", small, [](stream in, stage& on, auto) { read_lines(in, on); }),
       through_a_stream("write, one read_exactly", small,
                        [](stream in, stage& on, auto bytes) { read_in_one(in, on, bytes); }),
       {"on, cancel", "a stream", small, listen_and_cancel, most_shared_items},
       {"send, message", "a worker", small, echo_by_worker},
       {"send, receive", "a UDP socket", small,
        [](stage& on, rondo::scope& owner) { send_to_itself(owner, on); }, most_system_calls},
       {"local::pair, close", "`loop_ref`", small, open_and_close, most_system_calls},
       {"fs::stat", "`loop_ref`", small, ask_for_status, most_system_calls}});
}

}  // namespace bench::scale
