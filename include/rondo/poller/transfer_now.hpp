#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include <rondo/core/io_request.hpp>
#include <rondo/os/transfer.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// Makes the system call of a request whose descriptor is ready.
RONDO_INLINE io_outcome transfer_now(const io_request& request, std::span<char> spare) noexcept {
  const int native = request.descriptor->native;
  const bool is_socket = request.descriptor->is_socket != 0;
  result<std::size_t> count = 0U;
  if (request.what == io_request::kind::read)
    count = is_socket ? os::receive(native, spare) : os::read(native, spare);
  if (request.what == io_request::kind::write)
    count = is_socket ? os::send(native, request.bytes) : os::write_quietly(native, request.bytes);
  if (!count) return count.error();
  return std::string_view{request.reads() ? spare.data() : request.bytes.data(), *count};
}

}  // namespace rondo::inline RONDO_ABI::detail
