#pragma once
#include <bit>
#include <cstring>
#include <span>

#include "whorl/core/portable.hpp"
#include "whorl/pipeline/graph.hpp"
#include "whorl/sequence/two_bits.hpp"

/// The pipeline that finds seeds, for either device. It sees two bits a base, and no records or
/// ambiguity codes, so it lets through all that may be a hit and leaves the last word to its user.
namespace whorl::search {
/// Bases before and after the part of a sequence that is searched.
constexpr std::uint32_t margin = 192;
/// The words of the subject that one input of the pipeline stands for.
constexpr std::uint32_t block_steps = 32;
/// The bases that one load gives, wherever they begin in a byte.
constexpr std::uint32_t window_bases = 28;
constexpr std::uint32_t blur_bases = 64;

/// Every `stride`-th word of the subject is looked up, so one lies in each run of `seed` matches.
struct WordShape {
  std::uint32_t seed = 0;  ///< At most window_bases.
  std::uint32_t length = 0;
  std::uint32_t stride = 0;
  std::uint32_t slot_bits = 0;  ///< If they are fewer than a word has, it is hashed.
  std::uint32_t tag_bits = 0;   ///< A slot is a bucket's number and then a tag.

  [[nodiscard]] WHORL_PORTABLE bool is_hashed() const { return slot_bits < 2 * length; }
  /// A byte for each slot is quicker to test than a bit, while they all fit the cache.
  [[nodiscard]] WHORL_PORTABLE bool has_byte_flags() const {
    return !is_hashed() && slot_bits <= 18 && (stride == 3 || stride == 4);
  }
  [[nodiscard]] WHORL_PORTABLE std::uint32_t slot(std::uint64_t bases) const {
    const std::uint32_t multiplier = (is_hashed() ? 0x9e3779b1 : 1) << (32 - 2 * length);
    return static_cast<std::uint32_t>(bases) * multiplier >> (32 - slot_bits);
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
  const std::uint32_t* filled = nullptr;  ///< A flag for each slot.
  const std::uint32_t* starts = nullptr;  ///< Of each bucket's places.
  const std::uint32_t* places = nullptr;
  const FourScores* fours = nullptr;  ///< By their XOR: 256 read forward, then 256 backward.
  /// For each blur_bases of the query, whether an ambiguous letter is within as many.
  const std::uint8_t* blurred = nullptr;
};

struct Seed {
  std::uint32_t query;
  std::uint32_t subject;
};

namespace stages {
/// Only its first window_bases are sure to be right.
WHORL_PORTABLE inline std::uint64_t window(const std::uint64_t* words, std::uint32_t position) {
#ifdef __CUDA_ARCH__
  const std::uint32_t shift = position % 32 * 2;
  return words[position / 32] >> shift | words[position / 32 + 1] << 1 << (63 - shift);
#else
  std::uint64_t bases = 0;
  std::memcpy(&bases, reinterpret_cast<const char*>(words) + position / 4, sizeof bases);
  return bases >> position % 4 * 2;
#endif
}

WHORL_PORTABLE inline void prefetch([[maybe_unused]] const void* address) {
#ifndef __CUDA_ARCH__
  __builtin_prefetch(address);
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
    emit_words(first_of(block), look_up(first_of(block)), words);
  }
  /// With a short query most blocks have no word, and no branch could foresee which.
  template <class Emit>
  void run(std::span<const In> blocks, Emit&& words) const {
    std::array<std::array<std::uint32_t, 2>, pipeline::run_items> kept;  // NOLINT(*-member-init)
    std::size_t count = 0;
    for (const In block : blocks) {
      const std::uint32_t found = look_up(first_of(block));
      kept[count] = {first_of(block), found};
      count += found != 0 ? 1 : 0;
    }
    for (const auto& [first, found] : std::span(kept).first(count)) emit_words(first, found, words);
  }

  [[nodiscard]] WHORL_PORTABLE std::uint32_t first_of(In block) const {
    return margin + static_cast<std::uint32_t>(block) * block_steps * tables.shape.stride;
  }

  template <class Emit>
  WHORL_PORTABLE void emit_words(std::uint32_t first, std::uint32_t found, Emit& words) const {
    const WordShape shape = tables.shape;
    for (; found != 0; found &= found - 1) {
      const std::uint32_t position = first + sequence::zeros_below(found) * shape.stride;
      const std::uint32_t slot = shape.slot(window(tables.subject, position));
      prefetch(tables.starts + (slot >> shape.tag_bits));
      words(Word{position, slot});
    }
  }

  /// A bit for each step of a block.
  [[nodiscard]] WHORL_PORTABLE std::uint32_t look_up(std::uint32_t first) const {
    const WordShape shape = tables.shape;
    if (shape.has_byte_flags())
      return shape.stride == 3 ? look_up_close<3>(first) : look_up_close<4>(first);
    if (!shape.is_hashed() && shape.stride <= 2)
      return shape.stride == 1 ? look_up_close<1>(first) : look_up_close<2>(first);
    std::uint32_t found = 0;
    for (std::uint32_t at = first + block_steps * shape.stride; at != first;) {
      at -= shape.stride;
      const std::uint32_t slot = shape.slot(window(tables.subject, at));
      found = 2 * found + (tables.filled[slot / 32] >> slot % 32 & 1);
    }
    return found;
  }

  /// The same where it counts most, with constant shifts and no hash. Inlined, GCC would first work
  /// out what the strides have in common, and run out of registers.
  template <std::uint32_t stride>
  [[nodiscard, gnu::noinline]] WHORL_PORTABLE std::uint32_t look_up_close(
      std::uint32_t first) const {
    const std::uint32_t last_slot = (1U << tables.shape.slot_bits) - 1;
    const std::uint64_t* const bases = tables.subject + first / 32;
    std::uint32_t found = 0;
#ifndef __CUDACC__
#pragma GCC unroll 32
#endif
    for (std::uint32_t left = block_steps; left > 0; --left) {
      const auto word = static_cast<std::uint32_t>(window(bases, (left - 1) * stride));
      found = 2 * found +
              (stride > 2 ? reinterpret_cast<const std::uint8_t*>(tables.filled)[word & last_slot]
                          : tables.filled[word / 32 & last_slot / 32] >> word % 32 & 1);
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
    const std::uint32_t end = start[1];
    const auto offer = [&](std::uint32_t at) {
      const std::uint32_t place = tables.places[at];
      candidates.keep_if(unsigned{place >> Place::tag_shift == tag} > unsigned{at >= end},
                         Candidate{{place, word.subject}});
    };
    // Most buckets have one place or two, which no branch could foresee.
    std::uint32_t at = start[0];
    offer(at);
    offer(++at);
    while (++at < end) offer(at);
  }
  template <class Emit>
  void run(std::span<const Word> words, Emit&& candidates) const {
    for (const Word& word : words)
      prefetch(tables.places + tables.starts[word.slot >> tables.shape.tag_bits]);
    for (const Word& word : words) (*this)(word, candidates);
  }

  Tables tables;
};

/// A seed, and up to a window of matches each way.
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
    constexpr std::uint32_t bits = 2 * window_bases;
    const std::uint64_t behind =
        differences(tables, seed.query - window_bases, seed.subject - window_bases);
    const std::uint64_t ahead = differences(tables, seed.query, seed.subject);
    const std::uint32_t before =
        sequence::zeros_above(behind << (64 - bits) | 1U << (63 - bits)) / 2;
    const std::uint32_t after = sequence::zeros_below(ahead | std::uint64_t{1} << bits) / 2;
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
    const std::uint64_t behind = differences(tables, run.query - run.before - window_bases,
                                             run.subject - run.before - window_bases);
    Side right;
    Side left;
    for (std::uint32_t shift = 0; shift < 2 * window_bases; shift += 8) {
      right.add(tables.fours[ahead >> shift & 255]);
      left.add(tables.fours[256 + (behind >> (2 * window_bases - 8 - shift) & 255)]);
    }
    const bool may_go_on =
        right.best - right.sum <= tables.drop || left.best - left.sum <= tables.drop;
    const int score = (run.before + run.after) * tables.match + left.best + right.best;
    seeds.keep_if(
        may_go_on || score >= tables.trigger || tables.blurred[run.query / blur_bases] != 0,
        Seed{run.query, run.subject});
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
