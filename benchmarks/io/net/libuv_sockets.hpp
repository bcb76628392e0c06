#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "benchmarks/contenders/libuv.hpp"
#include "benchmarks/io/net/client.hpp"

namespace bench::sockets {

inline sockaddr* as_address(sockaddr_in& address) { return reinterpret_cast<sockaddr*>(&address); }
inline uv_stream_t* as_stream(uv_tcp_t& socket) { return reinterpret_cast<uv_stream_t*>(&socket); }

inline int descriptor_of(auto& socket) {
  int native = -1;
  uv_fileno(as_handle(socket), &native);
  return native;
}

/// All reads share one buffer.
template <std::size_t Bytes>
void lend_buffer(uv_handle_t* /*handle*/, std::size_t /*suggested*/, uv_buf_t* lent) {
  static const auto shared = std::make_unique_for_overwrite<std::array<char, Bytes>>();
  *lent = uv_buf_init(shared->data(), Bytes);
}

/// On 127.0.0.1. Returns the port.
inline std::uint16_t start_listening(libuv_loop& loop, uv_tcp_t& listener, uv_connection_cb accept) {
  sockaddr_in at = loopback();
  uv_tcp_init_ex(loop.get(), &listener, AF_INET);
  uv_tcp_nodelay(&listener, 1);  // its connections inherit this
  check(uv_tcp_bind(&listener, as_address(at), 0) == 0 &&
            uv_listen(as_stream(listener), SOMAXCONN, accept) == 0,
        "libuv listens");
  return port_of(descriptor_of(listener));
}

}  // namespace bench::sockets
