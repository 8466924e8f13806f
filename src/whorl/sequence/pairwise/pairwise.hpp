#pragma once
#include <functional>
#include <optional>

#include "whorl/runtime/context.hpp"
#include "whorl/sequence/residues.hpp"

/// Optimal alignments of pairs of sequences, with affine gaps. See docs/pairwise.md.
namespace whorl::pairwise {
enum class Mode : std::uint8_t { local, global, semiglobal };
/// Each has all of the one before, and takes longer.
enum class Detail : std::uint8_t { score, identity, cigar };

/// From the word of the command line. Throws UsageError.
[[nodiscard]] Mode mode_named(std::string_view text);

/// What is left empty is as blastn or blastp has it. With neither a matrix nor a match or mismatch,
/// the letters tell which. No number is negative, and a gap of L letters costs open + L extend.
struct Options {
  Mode mode = Mode::local;
  std::string matrix;
  std::optional<int> match;
  std::optional<int> mismatch;
  std::optional<int> gap_open;
  std::optional<int> gap_extend;
  Detail detail = Detail::score;
};

/// Throws UsageError for options that no sequences could be aligned with.
void check(const Options& options);

struct Pair {
  std::size_t query = 0;
  std::size_t target = 0;
  int score = 0;
  double identity = 0;  ///< The share of the columns that have the same letter twice.
  /// These come with the CIGAR. They count from 0, and are empty if no letters are aligned.
  Range in_query;
  Range in_target;
  std::string_view cigar;
};

struct Summary {
  std::size_t pairs = 0;
  double cells = 0;
  std::string scores;  ///< Such as "BLOSUM62" or "2/-3".
  int gap_open = 0;
  int gap_extend = 0;
};

/// Each query with each target or, with no `targets`, with each later query. Collective; all ranks
/// have all sequences. On the root, `take` gets all pairs in order, some at a time.
Summary run(Context& context, const sequence::Residues& queries,
            const std::optional<sequence::Residues>& targets, const Options& options,
            const std::function<void(std::span<const Pair>)>& take);
}  // namespace whorl::pairwise
