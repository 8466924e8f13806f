#include "whorl/cluster/transport.hpp"
#include "whorl/core/error.hpp"

namespace whorl::detail {
std::unique_ptr<Transport> connect_mpi() {
  throw Error("this build of Whorl has no MPI: run it without a launcher, or build it with MPI");
}

std::string mpi_library() { return "none"; }  // NOLINT(modernize-use-string-view)
}  // namespace whorl::detail
