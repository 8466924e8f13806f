#include <fmt/format.h>

#include <memory>

#include "cli/commands.hpp"
#include "cli/run.hpp"
#include "whorl/core/simd.hpp"
#include "whorl/core/version.hpp"

namespace whorl::cli {
Command::Action declare_info(Options& options) {
  const auto common = std::make_shared<CommonOptions>();
  options.common(*common, /*has_result=*/false);
  options.example("  whorl info\n  mpirun -n 4 --bind-to none whorl info");

  return [common](Cluster& cluster) {
    Run run(cluster, *common);
    OutputFile& output = run.open_table("", "");
    const std::string text = fmt::format(
        "version  {}\nsimd     {}\ngpus     none (this build has no CUDA code)\nmpi      {}\n"
        "ranks    {}\nthreads  {}\nmemory   {:.1f} GiB\n",
        version(), name(active_simd()), Cluster::mpi_library(), cluster.size(),
        run.context().threads().count(),
        static_cast<double>(run.context().memory().budget_bytes()) / 0x1p30);
    cluster.together([&] { output.write(text); });
    run.finish({}, "");
  };
}
}  // namespace whorl::cli
