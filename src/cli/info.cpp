#include <fmt/format.h>
#include <fmt/ranges.h>

#include <memory>

#include "cli/commands.hpp"
#include "cli/run.hpp"
#include "whorl/core/simd.hpp"
#include "whorl/core/version.hpp"

namespace whorl::cli {
namespace {
std::string describe_gpus() {
  const GpuSurvey survey = survey_gpus();
  if (survey.usable.empty()) return fmt::format("none ({})", survey.why_none);
  std::vector<std::string> lines;
  for (const GpuFacts& gpu : survey.usable) {
    lines.push_back(fmt::format("{}, {:.1f} GiB, compute capability {}.{}", gpu.name,
                                static_cast<double>(gpu.memory_bytes) / 0x1p30, gpu.capability / 10,
                                gpu.capability % 10));
  }
  return fmt::to_string(fmt::join(lines, "\n         "));
}
}  // namespace

Command::Action declare_info(Options& options) {
  const auto common = std::make_shared<CommonOptions>();
  options.common(*common, /*has_result=*/false);
  options.example("  whorl info\n  mpirun -n 4 --bind-to none whorl info");

  return [common](Cluster& cluster) {
    Run run(cluster, *common);
    OutputFile& output = run.open_table("", "");
    const std::string text = fmt::format(
        "version  {}\nsimd     {}\ngpus     {}\nmpi      {}\n"
        "ranks    {}\nthreads  {}\nmemory   {:.1f} GiB\n",
        version(), name(active_simd()), describe_gpus(), Cluster::mpi_library(), cluster.size(),
        run.context().threads().count(),
        static_cast<double>(run.context().memory().budget_bytes()) / 0x1p30);
    cluster.together([&] { output.write(text); });
    run.finish({}, "");
  };
}
}  // namespace whorl::cli
