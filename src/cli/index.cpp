#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/run.hpp"
#include "whorl/io/alignment_files.hpp"

namespace whorl::cli {
namespace {
struct Arguments {
  std::string reference;
  io::IndexOptions index{.must_be_saved = true};
  CommonOptions common;
};

void run_index(Cluster& cluster, const Arguments& arguments) {
  if (device_named(arguments.common.device) == Device::cuda)
    throw UsageError("an index is built on the CPU only");
  Run run(cluster, arguments.common);
  run.protect(arguments.reference);
  run.start_computing();
  io::IndexOptions options = arguments.index;
  options.path = arguments.common.output;
  const auto [index, path, was_built] = io::open_index(run.context(), arguments.reference, options);
  run.start_writing();
  const sequence::Records& contigs = index.reference();
  run.finish(
      {{"contigs", whole(contigs.records())},
       {"bases", whole(contigs.letters())},
       {"index_bytes", whole(index.bytes())},
       {"wide", index.bwt().is_wide},
       {"built", was_built}},
      fmt::format("{} {} the index of {} bases in {}", path, was_built ? "now has" : "already had",
                  grouped(contigs.letters()), counted(contigs.records(), "contig")));
}
}  // namespace

Command::Action declare_index(Options& options) {
  const auto arguments = std::make_shared<Arguments>();
  options.text("REF", "FILE", arguments->reference, "FASTA (plain, .gz or .zst) or .2bit")
      .required();
  options.flag("--wide", arguments->index.is_wide,
               "Store positions in 64 bits, even if 32 would do");
  options.common(arguments->common);
  options.describe("--output", "The index (default: REF.whorl-index, where whorl align looks)");
  options.example("  whorl index genome.fa.gz");
  return [arguments](Cluster& cluster) { run_index(cluster, *arguments); };
}
}  // namespace whorl::cli
