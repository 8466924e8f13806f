// failing_program RANK...: those ranks throw, while the others wait for them in a collective.
#include <string>

#include "whorl/core/error.hpp"
#include "whorl/runtime/program.hpp"

int main(int argc, char** argv) {
  return whorl::run_program("failing", [&](whorl::Cluster& cluster) {
    for (const char* rank : std::span(argv, argc).subspan(1)) {
      if (std::stoul(rank) == cluster.rank()) throw whorl::Error(std::string("on rank ") + rank);
    }
    cluster.barrier();
  });
}
