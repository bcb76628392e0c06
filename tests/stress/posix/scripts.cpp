// A short use of each feature. Each checks what it can, and says what mischief may do to its handles.
// They are in headers so that the library is compiled once for them all.

#include "tests/stress/posix/scripts.hpp"

#include <array>

#include "tests/stress/posix/scripts/callbacks.hpp"
#include "tests/stress/posix/scripts/children.hpp"
#include "tests/stress/posix/scripts/cluster.hpp"
#include "tests/stress/posix/scripts/files.hpp"
#include "tests/stress/posix/scripts/http.hpp"
#include "tests/stress/posix/scripts/network.hpp"
#include "tests/stress/posix/scripts/promises.hpp"
#include "tests/stress/posix/scripts/this_process.hpp"
#include "tests/stress/posix/scripts/threads.hpp"

namespace stress {

std::span<const script> scripts() {
  static constexpr std::array all{
      script{"callbacks", callbacks},
      script{"emitters", emitters},
      script{"promises", promises},
      script{"coroutines", coroutines},
      script{"completions", completions},
      script{"threads", threads},
      script{"slow_jobs", slow_jobs},
      script{"workers", workers},
      script{"awaited_workers", awaited_workers},
      script{"pipes", pipes},
      script{"tcp", tcp},
      script{"local_sockets", local_sockets},
      script{"accepts", accepts},
      script{"names", names},
      script{"udp", udp},
      script{"descriptor_watches", descriptor_watches},
      script{"files", files},
      script{"file_callbacks", file_callbacks},
      script{"file_streams", file_streams},
      script{"file_watchers", file_watchers},
      script{"signals", signals},
      script{"opened_streams", opened_streams},
      script{"standard_streams", standard_streams},
      script{"terminals", terminals},
      script{"children", children},
      script{"exec", exec},
      script{"exec_callbacks", exec_callbacks},
      script{"forks", forks},
      script{"message_channels", message_channels},
      script{"cluster", cluster},
      script{"cluster_restarts", cluster_restarts},
      script{"handed_connections", handed_connections},
      script{"shared_listeners", shared_listeners},
      script{"http", http},
      script{"http_upgrades", http_upgrades},
  };
  return all;
}

}  // namespace stress
