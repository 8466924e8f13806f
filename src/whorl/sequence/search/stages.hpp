#pragma once
#include <bit>
#include <span>

#include "whorl/core/portable.hpp"
#include "whorl/pipeline/graph.hpp"

/// The pipeline that finds seeds, for either device. It sees two bits a base, and no records or
/// ambiguity codes, so it lets through all that may be a hit and leaves the last word to its user.
namespace whorl::search {
/// Bases before and after the part of a sequence that is searched.
constexpr std::uint32_t margin = 192;
/// The words of the subject that one input of the pipeline stands for.
constexpr std::uint32_t block_steps = 32;

/// Every `stride`-th word of the subject is looked up, so one lies in each run of `seed` matches.
struct WordShape {
  std::uint32_t seed = 0;  ///< At most 32.
  std::uint32_t length = 0;
  std::uint32_t stride = 0;
  std::uint32_t multiplier = 0;
  std::uint32_t shift = 0;
  std::uint32_t tag_bits = 0;  ///< A slot is a bucket's number and then a tag.

  [[nodiscard]] WHORL_PORTABLE std::uint32_t slot(std::uint64_t bases) const {
    return static_cast<std::uint32_t>(bases) * multiplier >> shift;
  }
  [[nodiscard]] WHORL_PORTABLE std::uint32_t tag(std::uint32_t slot) const {
    return slot & ((1U << tag_bits) - 1);
  }
};

/// Where a word is in the query, with a flag and its tag above.
struct Place {
  static constexpr std::uint32_t follows = 1 << 22;  ///< The word a stride before is indexed too.
  static constexpr std::uint32_t tag_shift = 23;
};

/// What four pairs of bases score, and the best of their beginnings.
struct FourScores {
  std::int16_t sum = 0;
  std::int16_t best = 0;
};

/// What the stages read.
struct Tables {
  WordShape shape;
  int match = 0;
  int drop = 0;
  int trigger = 0;
  const std::uint64_t* query = nullptr;
  const std::uint64_t* subject = nullptr;
  const std::uint32_t* filled = nullptr;  ///< A bit for each slot.
  const std::uint32_t* starts = nullptr;  ///< Of each bucket's places.
  const std::uint32_t* places = nullptr;
  const FourScores* fours = nullptr;  ///< By their XOR: 256 read forward, then 256 backward.
};

struct Seed {
  std::uint32_t query;
  std::uint32_t subject;
};

namespace stages {
WHORL_PORTABLE inline std::uint64_t window(const std::uint64_t* words, std::uint32_t position) {
  const std::uint32_t shift = position % 32 * 2;
  return words[position / 32] >> shift | words[position / 32 + 1] << 1 << (63 - shift);
}

WHORL_PORTABLE inline std::uint32_t low_zeros(std::uint64_t bits) {
#ifdef __CUDA_ARCH__
  return __clzll(__brevll(bits));
#else
  return static_cast<std::uint32_t>(std::countr_zero(bits));
#endif
}

WHORL_PORTABLE inline std::uint32_t high_zeros(std::uint64_t bits) {
#ifdef __CUDA_ARCH__
  return __clzll(bits);
#else
  return static_cast<std::uint32_t>(std::countl_zero(bits));
#endif
}

WHORL_PORTABLE inline std::uint64_t differences(const Tables& tables, std::uint32_t query,
                                                std::uint32_t subject) {
  return window(tables.query, query) ^ window(tables.subject, subject);
}

struct Word {
  std::uint32_t subject;
  std::uint32_t slot;
};

struct Match {
  using In = std::size_t;
  static constexpr std::size_t gain = block_steps;

  template <class Emit>
  WHORL_PORTABLE void operator()(In block, Emit&& words) const {
    const std::uint32_t stride = tables.shape.stride;
    const std::uint32_t first = margin + static_cast<std::uint32_t>(block) * block_steps * stride;
    std::uint32_t found = stride == 1   ? look_up<1>(first)
                          : stride == 2 ? look_up<2>(first)
                          : stride == 3 ? look_up<3>(first)
                          : stride == 4 ? look_up<4>(first)
                                        : look_up<0>(first);
    for (; found != 0; found &= found - 1) {
      const std::uint32_t position = first + low_zeros(found) * stride;
      words(Word{position, tables.shape.slot(window(tables.subject, position))});
    }
  }

  /// A bit for each step. With a `stride` other than 0, all shifts are constants.
  template <std::uint32_t stride>
  [[nodiscard]] WHORL_PORTABLE std::uint32_t look_up(std::uint32_t first) const {
    const WordShape shape = tables.shape;
    const std::uint64_t* const bases = tables.subject + first / 32;
    std::uint32_t found = 0;
#ifndef __CUDACC__
#pragma GCC unroll 32
#endif
    for (std::uint32_t left = block_steps; left > 0; --left) {
      const std::uint32_t at = (left - 1) * (stride == 0 ? shape.stride : stride);
      const std::uint32_t slot = shape.slot(
          stride != 0 && at % 32 <= 16 ? bases[at / 32] >> at % 32 * 2 : window(bases, at));
      found = 2 * found + (tables.filled[slot / 32] >> slot % 32 & 1);
    }
    return found;
  }

  Tables tables;
};

/// Its `query` is a place.
struct Candidate : Seed {};

struct Enumerate {
  using In = Word;
  static constexpr std::size_t gain = pipeline::unbounded;

  template <class Emit>
  WHORL_PORTABLE void operator()(Word word, Emit&& candidates) const {
    const std::uint32_t* const start = tables.starts + (word.slot >> tables.shape.tag_bits);
    const std::uint32_t tag = tables.shape.tag(word.slot);
    for (std::uint32_t at = start[0], end = start[1]; at < end; ++at) {
      const std::uint32_t place = tables.places[at];
      candidates.keep_if(place >> Place::tag_shift == tag, Candidate{{place, word.subject}});
    }
  }
  template <class Emit>
  void run(std::span<const Word> words, Emit&& candidates) const {
    for (const Word& word : words)
      __builtin_prefetch(tables.places + tables.starts[word.slot >> tables.shape.tag_bits]);
    for (const Word& word : words) (*this)(word, candidates);
  }

  Tables tables;
};

/// A seed, and up to 32 matches each way.
struct Run : Seed {
  std::uint16_t before;
  std::uint16_t after;
};

struct SmallExtension {
  using In = Candidate;
  static constexpr std::size_t gain = 1;

  template <class Emit>
  WHORL_PORTABLE void operator()(Candidate candidate, Emit&& runs) const {
    const WordShape& shape = tables.shape;
    const Seed seed{candidate.query % Place::follows, candidate.subject};
    const std::uint32_t before =
        high_zeros(differences(tables, seed.query - 32, seed.subject - 32)) / 2;
    const std::uint32_t after = low_zeros(differences(tables, seed.query, seed.subject)) / 2;
    const bool goes_back = before >= shape.stride;
    // One seed stands for its whole run of matches. Nothing here needs a branch.
    const unsigned is_repeat = unsigned{goes_back} &
                               unsigned{(candidate.query & Place::follows) != 0} &
                               unsigned{seed.subject != margin};
    const unsigned is_long =
        unsigned{after >= shape.length} &
        unsigned{(goes_back ? shape.stride - 1 : before) + after >= shape.seed};
    runs.keep_if(is_long > is_repeat,
                 Run{seed, static_cast<std::uint16_t>(before), static_cast<std::uint16_t>(after)});
  }

  Tables tables;
};

struct UngappedExtension {
  using In = Run;
  static constexpr std::size_t gain = 1;

  struct Side {
    int sum = 0;
    int best = 0;
    WHORL_PORTABLE void add(FourScores four) {
      best = best > sum + four.best ? best : sum + four.best;
      sum += four.sum;
    }
  };

  template <class Emit>
  WHORL_PORTABLE void operator()(Run run, Emit&& seeds) const {
    const std::uint64_t ahead = differences(tables, run.query + run.after, run.subject + run.after);
    const std::uint64_t behind =
        differences(tables, run.query - run.before - 32, run.subject - run.before - 32);
    Side right;
    Side left;
    for (std::uint32_t shift = 0; shift < 64; shift += 8) {
      right.add(tables.fours[ahead >> shift & 255]);
      left.add(tables.fours[256 + (behind >> (56 - shift) & 255)]);
    }
    const bool may_go_on =
        right.best - right.sum <= tables.drop || left.best - left.sum <= tables.drop;
    const int score = (run.before + run.after) * tables.match + left.best + right.best;
    seeds.keep_if(may_go_on || score >= tables.trigger, Seed{run.query, run.subject});
  }

  Tables tables;
};
}  // namespace stages

[[nodiscard]] inline auto seed_graph(const Tables& tables) {
  using pipeline::node;
  return node("match", stages::Match{tables},
              node("enumerate", stages::Enumerate{tables},
                   node("small extension", stages::SmallExtension{tables},
                        node("ungapped extension", stages::UngappedExtension{tables},
                             pipeline::Sink<Seed>{}))));
}
using SeedGraph = decltype(seed_graph({}));
}  // namespace whorl::search
