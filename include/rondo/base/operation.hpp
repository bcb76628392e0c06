#pragma once

#include <rondo/base/list.hpp>

namespace rondo::inline RONDO_ABI {

enum class action : unsigned char { destroy, run };

/// Something to do later: a list node with one function that either runs or destroys it.
/// Whoever takes it off its list calls exactly one of the two, on the loop's thread.
struct operation : list_link {
  using actor = void (*)(operation&, action);

  explicit operation(actor how = nullptr) noexcept : act(how) {}

  RONDO_TINY void run() { act(*this, action::run); }
  void destroy() noexcept { act(*this, action::destroy); }

  actor act;
};

using operation_list = intrusive_list<operation>;

namespace detail {

/// Newest first, as C++ destroys variables.
inline void destroy_all(operation_list& operations) noexcept {
  while (!operations.empty()) operations.pop_back().destroy();
}

}  // namespace detail
}  // namespace rondo::inline RONDO_ABI
