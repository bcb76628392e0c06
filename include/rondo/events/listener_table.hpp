#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

#include <rondo/base/error.hpp>
#include <rondo/events/listener_nodes.hpp>

namespace rondo::inline RONDO_ABI {

/// A callback for event `E`. It may ignore the event by taking no argument.
template <class F, class E>
concept listener_of = callback<F, const E&> || callback<F>;

namespace detail {

enum class listen : unsigned char { last, first, once };

template <class E, class... Events>
constexpr std::size_t index_in() noexcept {
  std::size_t index = 0;
  (void)((!std::same_as<E, Events> && ++index != 0) && ...);
  return index;
}

struct every_listener {
  constexpr bool operator()(const listener_node& /*node*/) const noexcept { return true; }
};

/// Nodes that are found by their serials, so that none need be kept for the sake of stale names.
template <class Nodes>
concept indexes_nodes = std::derived_from<Nodes, listener_index>;

/// The workings of an emitter, for any events. Its owner keeps a `roster` for each event,
/// and calls `close` before they go.
template <class Nodes>
class listener_table {
 public:
  listener_table() = default;
  template <class Memory>
  explicit listener_table(Memory memory) noexcept : nodes_(std::move(memory)) {}
  listener_table(const listener_table&) = delete;
  listener_table& operator=(const listener_table&) = delete;
  ~listener_table() {
    while (!spare_.empty()) nodes_.get_disposer()(node_of(spare_.pop_front()));
  }

  template <class E, listener_of<E> F>
  listener add(roster& event, listen how, F&& function, std::uint64_t kind = 0) {
    using stored = std::decay_t<F>;
    if constexpr (fits_in<stored>(Nodes::callback_bytes)) {
      if (spare_.empty() && !make_spare()) return {};
      listener_node& node = node_of(spare_.pop_front());
      const on_exit unless_enrolled{[&] {
        if (!node.linked()) recycle(node);
      }};
      new (bytes_after(node)) stored(std::forward<F>(function));
      node.call = &call<E, stored>;
      return enrol(node, event, how, kind);
    } else if constexpr (Nodes::bounded) {
      (void)require_fit<stored, Nodes::callback_bytes>();
      return {};
    } else {
      boxed<stored, std::decay_t<decltype(nodes_.memory())>> box{nodes_.memory(), std::forward<F>(function)};
      return box ? add<E>(event, how, std::move(box), kind) : listener{};
    }
  }

  /// The roster that a listener is in. Null if it is gone.
  static const roster* roster_of(const listener& id) noexcept {
    const listener_node* const node = id.node_.find();
    return node != nullptr ? node->event : nullptr;
  }

  bool remove(const listener& id) noexcept {
    return id.active() && id.node_.find()->table == this && id.cancel();
  }

  /// Calls `removed` before it destroys the callback, whose captures may destroy anything.
  void remove(listener_node& node, std::invocable auto removed) noexcept {
    visit removal{*this};
    removal.calling = &node;
    retire(node);
    removed();
  }

  /// False if that destroyed the table, as the captures of a listener may.
  bool remove_all(roster& event) noexcept {
    visit sweep{*this};
    while (sweep.table != nullptr && !event.members.empty()) sweep.remove(node_of(event.members.front()));
    return sweep.table != nullptr;
  }

  /// Calls those listeners that are `wanted`. False if the roster is empty.
  template <std::predicate<const listener_node&> Wanted = every_listener>
  RONDO_INLINE bool emit(roster& event, const void* payload, Wanted wanted = {}) {
    if (event.members.empty()) return false;
    if (innermost_ != nullptr) [[unlikely]]
      check_depth();
    visit current{*this};
    const std::uint64_t newest = serial_;
    const list_link* const end = event.members.back().next;
    list_link* at = &event.members.front();
    do {
      listener_node& node = node_of(*at);
      at = node.next;
      if (!wanted(node)) continue;
      current.calling = &node;
      current.next = at;
      if (node.once()) [[unlikely]]
        retire(node);
      node.call(node, payload);
      if (current.disturbed) [[unlikely]] {
        if (!current.settle()) break;
        at = current.next;
      }
    } while (at != end && node_of(*at).serial <= newest);
    return true;
  }

  /// Removes every listener, and tells the emits under way that the table is going.
  template <class Rosters>
  void close(Rosters& events) noexcept {
    for (bool again = true; std::exchange(again, false);)
      for (roster& event : events)
        if (event.enrolled != 0) again = remove_all(event);
    for (visit* under_way = innermost_; under_way != nullptr; under_way = under_way->outer)
      under_way->orphan();
  }

 private:
  /// A call that runs users' code, which may remove any listener or destroy the table.
  struct visit {
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdangling-pointer"  // only a table that is gone is left pointing here
#endif
    RONDO_INLINE explicit visit(listener_table& owner) noexcept
        : table(&owner), outer(std::exchange(owner.innermost_, this)), dispose(owner.nodes_.get_disposer()) {}
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic pop
#endif
    visit(const visit&) = delete;
    visit& operator=(const visit&) = delete;
    RONDO_INLINE ~visit() {
      if (disturbed && !settle()) [[unlikely]]
        return;
      table->innermost_ = outer;
    }

    void remove(listener_node& node) noexcept {
      calling = &node;
      table->retire(node);
      settle();
    }

    /// Frees the listener that was called, if it is removed and no outer emit still runs it.
    /// False if the table is gone.
    RONDO_NOINLINE bool settle() noexcept {
      if (listener_node* node = take_finished()) {
        node->call(*node, nullptr);
        if (table != nullptr)
          table->recycle(*node);
        else
          dispose(*node);
      }
      disturbed = table == nullptr;
      return table != nullptr;
    }

    void orphan() noexcept {
      table = nullptr;
      disturbed = true;
      if constexpr (Nodes::bounded)  // the node is part of the emitter, so it cannot wait
        if (listener_node* node = take_finished()) node->call(*node, nullptr);
    }

    listener_node* take_finished() noexcept {
      listener_node* node = std::exchange(calling, nullptr);
      if (node == nullptr || node->linked()) return nullptr;
      for (const visit* other = outer; other != nullptr; other = other->outer)
        if (other->calling == node) return nullptr;
      return node;
    }

    listener_node* calling = nullptr;
    listener_table* table;
    bool disturbed = false;
    list_link* next = nullptr;
    visit* outer;
    [[no_unique_address]] typename Nodes::disposer dispose;
  };

  static listener_node& node_of(list_link& link) noexcept { return static_cast<listener_node&>(link); }

  RONDO_NOINLINE void check_depth() const {
    unsigned depth = 0;
    for (const visit* under_way = innermost_; under_way != nullptr; under_way = under_way->outer) ++depth;
    if (depth >= Nodes::max_depth) error{errc::emit_too_deep}.raise();
  }

  template <class E, class F>
  static void call(listener_node& node, const void* event) {
    F& function = object_at<F>(bytes_after(node));
    if (event == nullptr) [[unlikely]] {
      std::destroy_at(std::addressof(function));
    } else if constexpr (std::invocable<F&, const E&>) {
      (void)function(*static_cast<const E*>(event));
    } else {
      (void)function();
    }
  }

  bool make_spare() {
    listener_node* node = nodes_.make();
    if (node == nullptr) return false;
    node->table = this;
    node->tie.node = node;
    node->tie.act = [](operation& tie, action) {
      listener_node& removed = *static_cast<listener_node::scope_tie&>(tie).node;
      visit{*static_cast<listener_table*>(removed.table)}.remove(removed);
    };
    spare_.push_front(*node);
    return true;
  }

  RONDO_TINY void recycle(listener_node& node) noexcept {
    if constexpr (indexes_nodes<Nodes>)
      nodes_.get_disposer()(node);
    else
      spare_.push_front(node);
  }

  listener enrol(listener_node& node, roster& event, listen how, std::uint64_t kind) noexcept {
    node.serial = (serial_ + 1) | kind | (how == listen::once ? listener_node::once_bit : 0);
    serial_ = node.serial | listener_node::low_bits;
    node.event = &event;
    event.members.insert(how == listen::first ? event.members.begin() : event.members.end(), node);
    ++event.enrolled;
    if constexpr (indexes_nodes<Nodes>)
      return listener{nodes_.enter(node)};
    else
      return listener{{&node, node.serial}};
  }

  /// Takes `node` off its roster. The outermost visit that is calling it will free it.
  RONDO_NOINLINE void retire(listener_node& node) noexcept {
    for (visit* under_way = innermost_; under_way != nullptr; under_way = under_way->outer) {
      if (under_way->calling == &node || under_way->next == &node) under_way->disturbed = true;
      if (under_way->next == &node) under_way->next = node.next;
    }
    if constexpr (indexes_nodes<Nodes>) nodes_.strike(node);
    node.serial = 0;
    node.unlink();
    node.tie.unlink();
    --node.event->enrolled;
  }

  visit* innermost_ = nullptr;
  std::uint64_t serial_ = listener_node::low_bits;
  intrusive_list<listener_node> spare_;
  [[no_unique_address]] Nodes nodes_;
};

}  // namespace detail
}  // namespace rondo::inline RONDO_ABI
