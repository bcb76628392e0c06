// Two processes that block on a pair of sockets, and neither make nor parse a message.

#include <array>
#include <string_view>

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "benchmarks/process/messages.hpp"

namespace bench::messages {
namespace {

constexpr std::string_view text = R"({"left":1})";

bool send(int socket) { return ::send(socket, text.data(), text.size(), MSG_NOSIGNAL) == std::ssize(text); }

bool receive(int socket) {
  std::array<char, text.size()> bytes{};
  return ::recv(socket, bytes.data(), bytes.size(), 0) == std::ssize(text);
}

void run_round_trips(trial& trial) {
  std::array<int, 2> ends{};
  check(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0, "there is a pair of sockets");
  const int ours = ends[0];
  const int theirs = ends[1];
  const pid_t child = ::fork();
  check(child >= 0, "a child can be forked");
  if (child == 0) {
    ::close(ours);
    while (receive(theirs) && send(theirs)) continue;
    ::_exit(0);
  }
  ::close(theirs);
  std::size_t completed = 0;
  trial.repeat(completed, [&] {
    while (completed < trial.operations() && send(ours) && receive(ours)) ++completed;
  });
  ::close(ours);
  ::waitpid(child, nullptr, 0);
}

const contender entered{no_library, {{round_trip, run_round_trips}}};

}  // namespace
}  // namespace bench::messages
