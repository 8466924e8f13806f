#pragma once
#include <functional>
#include <optional>

#include "whorl/pipeline/plan.hpp"
#include "whorl/runtime/context.hpp"
#include "whorl/sequence/nucleotides.hpp"
#include "whorl/sequence/residues.hpp"

/// Local alignments of DNA or proteins, by the method and with the statistics of BLAST+. See
/// docs/search.md.
namespace whorl::search {
enum class Task : std::uint8_t { megablast, blastn, blastn_short, blastp };
enum class Strand : std::uint8_t { both, plus, minus };
/// How blastp fits its matrix to the letters of a pair. The numbers are BLAST's.
enum class Adjustment : std::uint8_t {
  none,
  scale,
  conditional,  ///< A new matrix, unless the pair is so unlike that it is only scaled.
  always,
};

/// From the words of the command line. They throw UsageError.
[[nodiscard]] Task task_named(std::string_view text);
[[nodiscard]] Strand strand_named(std::string_view text);

/// What is left empty is as the task has it.
struct Options {
  Task task = Task::megablast;
  double evalue = 10;
  std::optional<bool> dust;
  std::optional<int> word_size;
  std::optional<int> reward;
  std::optional<int> penalty;  ///< Negative.
  std::optional<int> gap_open;
  std::optional<int> gap_extend;
  Strand strand = Strand::both;  ///< Of the query.
  double min_identity = 0;       ///< In percent of a hit's columns.
  double min_coverage = 0;       ///< By one hit, in percent of the query.
  std::size_t max_subjects = 500;
  std::size_t max_hits_per_subject = SIZE_MAX;
  bool wants_blocks = false;
  pipeline::Topology topology = pipeline::Topology::automatic;
  /// These are for blastp.
  std::string matrix;
  std::optional<Adjustment> adjustment;
  std::optional<int> word_threshold;
  std::optional<int> hit_window;     ///< 0: one word is enough.
  bool seg = false;                  ///< For the query.
  std::optional<bool> soft_masking;  ///< Masked letters start no hit, but score as they are.
};

/// With nothing left empty that the task has. Throws UsageError for options that can't be used.
[[nodiscard]] Options settled(Options options);

/// Letters that stand opposite each other without a gap.
struct Block {
  std::size_t query = 0;
  std::size_t subject = 0;
  std::size_t length = 0;
};

struct Hit {
  std::size_t subject = 0;  ///< A record of the database.
  Range in_query;           ///< From 0, and on the plus strand, like the next.
  Range in_subject;
  bool is_minus = false;  ///< The query is like the subject's reverse complement.
  int score = 0;
  double evalue = 0;
  double bits = 0;
  std::uint32_t columns = 0;
  std::uint32_t identities = 0;
  std::uint32_t gap_letters = 0;
  std::uint32_t gaps = 0;
  /// If they were wanted: along the query, counted from the hit's first column.
  std::span<const Block> blocks;
  std::uint32_t positives = 0;               ///< Pairs that score above 0. For DNA, the identities.
  Adjustment adjustment = Adjustment::none;  ///< What was done: never `conditional`.
};

struct QueryHits {
  std::size_t query = 0;
  /// The best subject first, and each subject's together, the best first.
  std::span<const Hit> hits;
  double search_space = 0;  ///< What E-values are in proportion to.
};

struct Summary {
  std::size_t hits = 0;
  std::size_t queries_with_hits = 0;
  /// The four of the pipeline, then gapped extension and traceback. Seconds are of all threads.
  std::vector<pipeline::StageFigures> stages;
  pipeline::Cuts cuts = 0;  ///< At the end of the run.
};

/// Collective; all ranks have all sequences. On the root, `take` gets every query's hits in order,
/// which last until it returns, and only the root gets a summary.
Summary run(Context& context, const sequence::Nucleotides& queries,
            const sequence::Nucleotides& database, const Options& options,
            const std::function<void(const QueryHits&)>& take);
/// The same for Task::blastp.
Summary run(Context& context, const sequence::Residues& queries, const sequence::Residues& database,
            const Options& options, const std::function<void(const QueryHits&)>& take);
}  // namespace whorl::search
