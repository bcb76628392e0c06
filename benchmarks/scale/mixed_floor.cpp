// The server's system calls alone. It keeps no time, and asks about its connections in each step.

#include <vector>

#include "benchmarks/io/net/bare_echo.hpp"
#include "benchmarks/scale/mixed_server.hpp"

namespace bench::mixed {
namespace {

class bare_server {
 public:
  explicit bare_server(crowd& clients) : clients_{clients} {}

  [[nodiscard]] std::uint16_t port() const { return echo_.port(); }

  void step() {
    const auto keep = [this](int socket) {
      sockets_.push_back(socket);
      clients_.accepted();
    };
    echo_.serve(0, keep, [this](std::size_t bytes) { clients_.echoed(bytes); });
    for (; !sockets_.empty() && clients_.dismisses(); sockets_.pop_back()) ::close(sockets_.back());
  }

 private:
  crowd& clients_;
  sockets::bare_echo echo_;
  std::vector<int> sockets_;
};

const contender entered = enter_server<bare_server>(no_library);

}  // namespace
}  // namespace bench::mixed
