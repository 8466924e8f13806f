#include "whorl/runtime/program.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <new>

#include "whorl/core/error.hpp"
#include "whorl/storage/objects.hpp"

namespace whorl {
int run_program(std::string_view name, const std::function<void(Cluster&)>& body) {
  Cluster cluster;
  const auto fail = [&](int status, std::string_view message, std::string_view kind = "error: ") {
    cluster.fail(status, [&] {
      std::fputs(
          fmt::format("{}: {}{}\n", name, kind, without_credentials(std::string(message))).c_str(),
          stderr);
    });
    return status;
  };
  try {
    cluster = Cluster::join();
    body(cluster);
  } catch (const Interrupted& stop) {
    return fail(stop.signal() > 0 ? 128 + stop.signal() : 1, stop.what(), "");
  } catch (const UsageError& error) {
    return fail(2, error.what());
  } catch (const std::bad_alloc&) {
    return fail(1, "out of memory");
  } catch (const std::exception& error) {
    return fail(1, error.what());
  }
  cluster.finish();
  return 0;
}
}  // namespace whorl
