// The CPU is the oracle.
#include "gpu/on_gpu.hpp"
#include "sequence/proteins.hpp"
#include "support/failure.hpp"

namespace whorl::test {
namespace {
using pairwise::Detail;
using pairwise::Mode;
using GpuPairwise = OnGpu;

TEST_F(GpuPairwise, ScoresAndIdentitiesAreTheCpus) {
  for (const std::string_view names : {std::string_view("ACGTACGTUN"), sequence::residue_names}) {
    const auto all = residues(Lineage(1, names).family(7, 600));
    for (const Mode mode : {Mode::local, Mode::global, Mode::semiglobal}) {
      for (const Detail detail : {Detail::score, Detail::identity}) {
        Context context = open(1 << 20);
        Context on_cpu(context.cluster());
        const pairwise::Options options{.mode = mode, .detail = detail};
        EXPECT_EQ(aligned(context, all, all, options), aligned(on_cpu, all, all, options));
        EXPECT_GT(context.gpu()->uploaded_bytes(), all.letters());
        EXPECT_EQ(context.gpu()->free_bytes(), context.gpu()->budget_bytes());
      }
    }
  }
}

TEST_F(GpuPairwise, CigarsAreRefused) {
  Context context = open();
  const auto all = residues(Lineage(2, acids).family(3, 20));
  EXPECT_THAT([&] { aligned(context, all, all, {.detail = Detail::cigar}); },
              fails_with<UsageError>("CPU only"));
}
}  // namespace
}  // namespace whorl::test
