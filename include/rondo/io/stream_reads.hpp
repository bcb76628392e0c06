#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <rondo/async/promise.hpp>
#include <rondo/io/stream_state.hpp>

// The ways to read a stream as a promise. Bytes stay in the stream until a read is complete, or go back to
// it, so one that is cancelled or refused loses none.
namespace rondo::inline RONDO_ABI::detail {

/// `measure` says how many bytes make up the value, or zero if more must arrive. `value` makes it of those.
template <class R>
concept read_rule = requires(R rule, std::string_view bytes) {
  { rule.measure(bytes, true) } -> std::same_as<result<std::size_t>>;
  rule.value(bytes);
  { R::reads_to_end } -> std::convertible_to<bool>;
};

struct read_bytes {
  static constexpr bool reads_to_end = false;
  static std::string value(std::string_view bytes) { return std::string{bytes}; }
};

struct read_some : read_bytes {
  [[nodiscard]] result<std::size_t> measure(std::string_view bytes, bool /*at_end*/) const {
    return (std::min)(bytes.size(), most);
  }
  std::size_t most;
};

/// A long one moves its bytes to its result as they come. Copying them all at the end would drop a frame.
class read_exactly {
 public:
  static constexpr bool reads_to_end = false;

  explicit read_exactly(std::size_t count) noexcept : count_(count) {}

  [[nodiscard]] result<std::size_t> measure(std::string_view bytes, bool at_end) const {
    if (bytes.size() >= count_ - gathered_.size()) return count_ - gathered_.size();
    if (at_end) return errc::ended_early;
    return 0U;
  }

  std::string value(std::string_view rest) {
    if (gathered_.empty()) return std::string{rest};
    append(rest);
    return std::exchange(gathered_, {});
  }

  std::size_t gather(std::string_view bytes, stream_state& source) noexcept {
    // A pile that an earlier try has given back stays, or each try would copy it.
    if (bytes.size() < batch || (gathered_.empty() && bytes.size() >= pile)) return 0;
    if (source.hub().loop().core().add_slots == nullptr) return 0;  // a fixed arena bounds what a peer sends
    source_ = &source;
    bytes.remove_suffix(1);
    return capture([&] { append(bytes); }) ? bytes.size() : 0;
  }

  void give_back() noexcept {
    if (!gathered_.empty()) source_->put_back(std::exchange(gathered_, {}));
  }

 private:
  static constexpr std::size_t batch = std::size_t{1} << 17U;
  static constexpr std::size_t pile = std::size_t{1} << 21U;

  /// A peer may have named the count, so room is reserved only for a multiple of what has come.
  void append(std::string_view bytes) {
    constexpr std::size_t most_growth = 16;
    std::size_t room = count_;
    while (room / most_growth >= gathered_.size() + bytes.size()) room /= most_growth;
    if (room > gathered_.capacity()) gathered_.reserve(room);
    gathered_ += bytes;
  }

  std::size_t count_;
  std::string gathered_;
  stream_state* source_ = nullptr;
};

inline error longer_than(std::size_t limit, std::string_view operation) {
  return error{errc::too_long}.because("longer than " + std::to_string(limit) + " bytes").during(operation);
}

struct read_all : read_bytes {
  static constexpr bool reads_to_end = true;
  [[nodiscard]] result<std::size_t> measure(std::string_view bytes, bool at_end) const {
    if (bytes.size() > limit) return longer_than(limit, "read_all");
    return at_end ? bytes.size() : 0;
  }
  std::size_t limit;
};

struct read_line {
  static constexpr bool reads_to_end = false;

  static std::optional<std::string> value(std::string_view bytes) {
    if (bytes.empty()) return std::nullopt;
    return std::string{bytes.ends_with('\n') ? text_of(bytes) : bytes};
  }

  result<std::size_t> measure(std::string_view bytes, bool at_end) {
    const std::size_t found = bytes.find('\n', std::exchange(searched, bytes.size()));
    const bool whole = found != std::string_view::npos;
    const std::string_view line = whole ? bytes.substr(0, found + 1) : bytes;
    if (text_of(line).size() > limit) return longer_than(limit, "read_line");
    return whole || at_end ? line.size() : 0;
  }

  static std::string_view text_of(std::string_view line) noexcept {
    for (const char last : {'\n', '\r'})
      if (line.ends_with(last)) line.remove_suffix(1);
    return line;
  }

  std::size_t limit;
  std::size_t searched = 0;
};

template <read_rule Rule>
using read_value = decltype(std::declval<Rule&>().value({}));

template <read_rule Rule>
class read_state : public value_state<read_value<Rule>>, public stream_reader {
 public:
  read_state(loop_core& core, stream_state& stream, Rule rule) noexcept
      : value_state<read_value<Rule>>(core), rule_(std::move(rule)) {
    this->set_producer_word(&stream);
  }

 protected:
  ~read_state() = default;

 private:
  std::optional<std::size_t> take(std::string_view bytes, bool at_end) noexcept final {
    const result<std::size_t> length = capture([&] { return rule_.measure(bytes, at_end); });
    if (!length) return give_back(), refuse(length.error()), 0;
    if (*length == 0 && !at_end) return std::nullopt;
    this->settle_with([&] { return rule_.value(bytes.substr(0, *length)); });
    give_back();
    const std::size_t used = this->fulfilled() ? *length : 0;
    this->release();
    return used;
  }

  void refuse(const error& why) noexcept final {
    this->reject(why);
    this->release();
  }

  [[nodiscard]] bool reads_to_end() const noexcept final { return Rule::reads_to_end; }
  void stop_producer() noexcept final {
    source().stop_reading(*this);
    give_back();
  }

  std::size_t gather([[maybe_unused]] std::string_view bytes) noexcept final {
    if constexpr (gathers) return rule_.gather(bytes, source());
    return 0;
  }
  void give_back() noexcept {
    if constexpr (gathers) rule_.give_back();
  }

  /// Until it settles.
  stream_state& source() noexcept { return *static_cast<stream_state*>(this->producer_word()); }

  static constexpr bool gathers = std::same_as<Rule, read_exactly>;

  Rule rule_;
};

template <read_rule Rule>
promise<read_value<Rule>> start_read(stream_state& stream, Rule rule) {
  loop_core& core = stream.hub().loop().core();
  auto* const made = make_state<read_state<Rule>>(core, stream, std::move(rule));
  promise<read_value<Rule>> named = promise_access::name<read_value<Rule>>(core, made);
  if (made != nullptr) stream.start_reading(*made);
  return named;
}

}  // namespace rondo::inline RONDO_ABI::detail
