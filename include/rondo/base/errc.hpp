#pragma once

#include <string>
#include <system_error>
#include <type_traits>

#include <rondo/base/config.hpp>

namespace rondo::inline RONDO_ABI {

/// The errors that are Rondo's own.
enum class errc {
  exception = 1,
  cancelled,
  no_room,
  not_supported,
  already_running,
  emit_too_deep,
  empty_promise,
  self_resolution,
  already_consumed,
  no_promises,
  never_settled,
  closed,
  ended_early,
  too_long,
};

constexpr const char* describe(errc code) noexcept {
  // Firmware has no streams, and so spends no flash on their words.
  constexpr auto if_hosted = [](const char* words) { return RONDO_HOSTED ? words : "unknown error"; };
  switch (code) {
    case errc::exception:
      return "an exception was thrown";
    case errc::cancelled:
      return "cancelled";
    case errc::no_room:
      return "no room: the slots or the arena of fixed<N, Bytes, Arena> are used up";
    case errc::not_supported:
      return "not supported: the loop's policy leaves out what this call needs";
    case errc::already_running:
      return "run() or step() was called from one of the loop's own callbacks";
    case errc::emit_too_deep:
      return "emits nest too deeply: listeners probably emit each other's events in a ring";
    case errc::empty_promise:
      return "the promise is empty: it was default-constructed or moved from, or its loop is gone";
    case errc::self_resolution:
      return "a promise was resolved with itself";
    case errc::already_consumed:
      return "the promise's move-only value has gone to an earlier consumer";
    case errc::no_promises:
      return "any() was given no promises";
    case errc::never_settled:
      return "the promise given to run() can never settle: nothing is left for the loop to do";
    case errc::closed:
      return if_hosted("the handle is closed");
    case errc::ended_early:
      return if_hosted("the stream ended before all that was asked for had arrived");
    case errc::too_long:
      return if_hosted("the input is longer than its limit");
  }
  return "unknown error";
}

inline const std::error_category& error_category() noexcept {
  struct category final : std::error_category {
    [[nodiscard]] const char* name() const noexcept override { return "rondo"; }
    [[nodiscard]] RONDO_COLD std::string message(int code) const override {
      return describe(static_cast<errc>(code));
    }
  };
  static const category instance;
  return instance;
}

inline std::error_code make_error_code(errc code) noexcept {
  return {static_cast<int>(code), error_category()};
}

}  // namespace rondo::inline RONDO_ABI

template <>
struct std::is_error_code_enum<rondo::errc> : std::true_type {};
