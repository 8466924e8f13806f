#pragma once
#include "cli/options.hpp"
#include "whorl/core/naming.hpp"
#include "whorl/io/model_file.hpp"
#include "whorl/io/table_writer.hpp"

namespace whorl::cli {
Command::Action declare_kmeans(Options& options);
Command::Action declare_lda(Options& options);
Command::Action declare_mf(Options& options);
Command::Action declare_recommend(Options& options);
Command::Action declare_mds(Options& options);
Command::Action declare_gtm(Options& options);
Command::Action declare_pls(Options& options);
Command::Action declare_predict(Options& options);
Command::Action declare_search(Options& options);
Command::Action declare_pairwise(Options& options);
Command::Action declare_index(Options& options);
Command::Action declare_align(Options& options);
Command::Action declare_call(Options& options);
Command::Action declare_maf(Options& options);
Command::Action declare_sql(Options& options);
Command::Action declare_worker(Options& options);
Command::Action declare_jobs(Options& options);
Command::Action declare_info(Options& options);
[[nodiscard]] std::vector<Command> graph_commands();

/// Throws UsageError for a flag of BLAST+ that search doesn't have.
[[nodiscard]] std::vector<std::string> respell_blast_flags(std::span<const std::string> words);

/// Throws UsageError for a flag of bwa mem that align doesn't have.
[[nodiscard]] std::vector<std::string> refuse_bwa_flags(std::span<const std::string> words);

/// Keeps a query that starts with a comment from being taken for an option.
[[nodiscard]] std::vector<std::string> shield_comment(std::span<const std::string> words);

/// A model's result columns for some rows. They may refer to the predictor, until its next call.
/// It is first called with no rows, for the columns' names and types.
using Predictor =
    std::function<std::vector<io::Column>(Context&, RealMatrixView rows, std::size_t rows_before)>;
/// It may refer to `saved`. Throws InputError if that isn't sound.
[[nodiscard]] Predictor kmeans_predictor(const io::SavedModel& saved);
/// A map of distances changes how its rows are read.
[[nodiscard]] Predictor mds_predictor(io::SavedModel saved, io::ReadOptions& reading);
[[nodiscard]] Predictor gtm_predictor(io::SavedModel saved);

struct PredictArguments {
  std::string model;
  std::string data;
  io::CorpusOptions reading;
  CommonOptions common;
};
class Run;
/// For models whose data are no numeric rows. Both are collective, and return how many rows they
/// wrote.
std::size_t predict_topics(Run& run, io::SavedModel saved, const PredictArguments& arguments,
                           OutputFile& output);
std::size_t predict_ratings(Run& run, io::SavedModel file, const PredictArguments& arguments,
                            OutputFile& output);
}  // namespace whorl::cli
