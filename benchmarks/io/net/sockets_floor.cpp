#include <array>

#include "benchmarks/io/net/bare_echo.hpp"
#include "benchmarks/io/net/sockets.hpp"

namespace bench::sockets {
namespace {

void serve(rendezvous& clients) {
  bare_echo host;
  clients.announce(host.listener());
  std::size_t open = 0;
  bool over = false;
  const auto accepted = [&](int /*socket*/) {
    ++open;
    over = clients.over();
  };
  while (open != 0 || !over) host.serve(-1, accepted, [&](std::size_t bytes) { open -= bytes == 0 ? 1 : 0; });
}

/// One socket needs no poller. One call takes all that has come, and another answers it.
void serve_datagrams(rendezvous& clients) {
  struct datagram {
    sockaddr_in peer;
    std::array<char, message_bytes> bytes;
    iovec piece;
  };
  std::array<datagram, udp_echo.size> datagrams{};
  std::array<mmsghdr, udp_echo.size> headers{};
  for (std::size_t i = 0; i < headers.size(); ++i) {
    datagram& room = datagrams[i];
    room.piece = {room.bytes.data(), room.bytes.size()};
    msghdr& header = headers[i].msg_hdr;
    header.msg_name = &room.peer;
    header.msg_namelen = sizeof room.peer;
    header.msg_iov = &room.piece;
    header.msg_iovlen = 1;
  }
  const int socket = ::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  bind_to_loopback(socket);
  clients.announce(socket);
  while (!clients.over()) {
    const int count = ::recvmmsg(socket, headers.data(), headers.size(), MSG_WAITFORONE, nullptr);
    if (count > 0) ::sendmmsg(socket, headers.data(), static_cast<unsigned>(count), 0);
  }
  ::close(socket);
}

const contender entered{no_library,
                        {{echo, with_messages(message_bytes, serve)},
                         {accepts, with_short_connections(serve)},
                         {udp_echo, with_datagrams(message_bytes, serve_datagrams)}}};

}  // namespace
}  // namespace bench::sockets
