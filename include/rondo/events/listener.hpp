#pragma once

#include <cstddef>
#include <cstdint>

#include <rondo/base/callback.hpp>
#include <rondo/base/operation.hpp>

namespace rondo::inline RONDO_ABI {

class scope;

namespace detail {

struct listener_node;

/// The listeners of one event, in calling order.
struct roster {
  intrusive_list<listener_node> members;
  std::uint32_t enrolled = 0;
};

/// A listener. Its callback follows it in memory.
struct alignas(slot_alignment) listener_node : list_link {
  /// What a scope holds: destroying it removes the listener.
  struct scope_tie : operation {
    listener_node* node = nullptr;
  };

  // A serial counts arrivals above these bits. The kind tells apart events that share one roster.
  static constexpr std::uint64_t kind_bits = 15;
  static constexpr std::uint64_t once_bit = 16;
  static constexpr std::uint64_t indexed_bit = 32;
  static constexpr std::uint64_t low_bits = kind_bits | once_bit | indexed_bit;

  [[nodiscard]] bool once() const noexcept { return (serial & once_bit) != 0; }
  [[nodiscard]] std::uint64_t kind() const noexcept { return serial & kind_bits; }

  void (*call)(listener_node&, const void* event) = nullptr;  // with no event it destroys the callback
  std::uint64_t serial = 0;                                   // zero once removed
  roster* event = nullptr;
  union {
    void* table = nullptr;
    listener_node* next_in_index;  // if it is indexed
  };
  scope_tie tie;
};

/// Finds nodes that are freed as their listeners are removed, and that a name therefore cannot point to.
class listener_index {
 public:
  [[nodiscard]] virtual listener_node* find(std::uint64_t serial) const noexcept = 0;

 protected:
  ~listener_index() = default;
};

/// Leads to a node until its listener is removed, and to null after that.
struct node_name {
  [[nodiscard]] RONDO_TINY listener_node* find() const noexcept {
    if (RONDO_HOSTED && (serial & listener_node::indexed_bit) != 0)
      return static_cast<const listener_index*>(home)->find(serial);
    auto* const node = static_cast<listener_node*>(home);
    return node != nullptr && node->serial == serial ? node : nullptr;
  }
  bool operator==(const node_name&) const = default;

  void* home = nullptr;  // the node, or its index
  std::uint64_t serial = 0;
};

template <class Nodes>
class listener_table;

}  // namespace detail

/// Names a listener. Only its emitter's thread may use it, and not after the emitter is gone. That of a
/// stream, a worker or any other handle may be used until the loop is gone. Destroying it removes nothing.
class listener {
 public:
  listener() = default;

  /// False if the call that returned it was refused.
  explicit operator bool() const noexcept { return node_.home != nullptr; }
  [[nodiscard]] bool active() const noexcept { return node_.find() != nullptr; }

  /// Removes the listener. False if it was gone already.
  bool cancel() const noexcept {  // NOLINT(modernize-use-nodiscard)
    detail::listener_node* const node = node_.find();
    if (node != nullptr) node->tie.destroy();
    return node != nullptr;
  }

  bool operator==(const listener&) const = default;

 private:
  template <class>
  friend class detail::listener_table;
  friend class scope;

  explicit listener(detail::node_name node) noexcept : node_(node) {}

  detail::node_name node_;
};

}  // namespace rondo::inline RONDO_ABI
