#pragma once
#include "whorl/cluster/cluster.hpp"

namespace whorl::test {
/// The ranks that run this test program: one, unless mpirun started it.
Cluster& world();
}  // namespace whorl::test
