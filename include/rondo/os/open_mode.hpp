#pragma once

#include <rondo/base/config.hpp>

namespace rondo::inline RONDO_ABI::os {

/// What a descriptor was opened for.
struct open_mode {
  bool reads = false;
  bool writes = false;
  bool blocks = false;
};

}  // namespace rondo::inline RONDO_ABI::os
