#include <gmock/gmock.h>

#include <cstdlib>

#include "support/world.hpp"

whorl::Cluster& whorl::test::world() {
  static Cluster cluster = Cluster::join();
  return cluster;
}

int main(int argc, char** argv) {
  // One seed, so that every run, and every rank of a run, tries the same cases.
  setenv("RC_PARAMS", "seed=1", /*overwrite=*/0);
  testing::InitGoogleMock(&argc, argv);
  auto& cluster = whorl::test::world();
  const int status = RUN_ALL_TESTS();
  cluster.finish();
  return status;
}
