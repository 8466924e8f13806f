#pragma once
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sequence/genomes.hpp"
#include "whorl/sequence/call/caller.hpp"

namespace whorl::test {
struct MadeRead {
  call::PackedRead head;
  std::vector<call::Operation> operations;
  Letters letters;
  Letters qualities;
  std::string name;

  void pack(const call::Genome& genome, List<std::byte>& packed) const {
    Letters pairs(divide_up(letters.size(), 2));
    for (std::size_t at = 0; at < letters.size(); ++at)
      pairs[at / 2] |= letters[at] << (at % 2 == 0 ? 4 : 0);
    const std::size_t start = pairs.size();
    pairs.insert(pairs.end(), qualities.begin(), qualities.end());
    call::pack(head, {name, operations, pairs.data(), std::span(pairs).subspan(start)}, genome,
               packed);
  }
};

/// With any CIGAR that SAM allows. Reads of one `kind` share many of their differences.
inline MadeRead any_read(const Letters& reference, Evolution& random, std::size_t kind) {
  using call::Operation;
  MadeRead read{
      {.position = static_cast<std::uint32_t>(random.below(reference.size())),
       .mapping_quality = static_cast<std::uint16_t>(random.below(5) == 0 ? random.below(256) : 60),
       .flags = static_cast<std::uint16_t>(random.below(2) + 2 * random.below(3))}};
  read.name = std::to_string(read.head.position / 30);
  std::size_t position = read.head.position;
  const auto add = [&](Operation::Kind type, std::size_t length) {
    const Operation operation{type, static_cast<std::uint32_t>(length)};
    read.operations.push_back(operation);
    for (std::size_t step = 0; step < length;
         ++step, position += operation.takes_reference() ? 1 : 0) {
      const bool is_same =
          type == Operation::pairs && position < reference.size() && random.below(60) != 0;
      if (operation.takes_read())
        read.letters.push_back(position % 97 == kind   ? 2
                               : is_same               ? reference[position]
                               : random.below(20) == 0 ? 15
                                                       : random.bases(1)[0]);
    }
  };
  if (random.below(4) == 0) add(Operation::clip, random.below(40));
  for (std::size_t steps = 1 + random.below(120); steps > 0; --steps) {
    if (position % 211 == kind)
      add(position % 2 == 0 ? Operation::deletion : Operation::insertion, 1 + position % 3);
    add(random.below(150) == 0 ? static_cast<Operation::Kind>(1 + random.below(3))
                               : Operation::pairs,
        1 + random.below(100) / 99 * 30);
  }
  if (random.below(4) == 0) add(Operation::clip, random.below(40));
  for (std::size_t at = 0; at < read.letters.size(); ++at)
    read.qualities.push_back(
        static_cast<std::uint8_t>(random.below(8) == 0 ? random.below(94) : 35));
  return read;
}

/// Such reads of three samples.
struct Piles {
  explicit Piles(std::uint64_t seed, std::size_t count = 1500) : random(seed) {
    for (std::size_t at = 0; at < count; ++at) {
      MadeRead& read = reads.emplace_back(any_read(reference, random, random.below(2)));
      read.head.sample = static_cast<std::uint32_t>(random.below(samples.size()));
    }
  }

  [[nodiscard]] call::Source source() const {
    return {genome, windows, samples,
            [this](std::size_t window, std::size_t, List<std::byte>& packed) {
              for (const MadeRead& read : reads) {
                if (read.head.position < windows.loaded(window).bases.end)
                  read.pack(genome, packed);
              }
            }};
  }

  /// On the root.
  [[nodiscard]] std::vector<std::string> called(
      Context& context, const call::Options& options,
      const std::function<void(const call::Variant&)>& check = {}) const {
    std::vector<std::string> lines;
    const auto encode = [&](std::size_t, std::span<const call::Variant> variants, std::size_t) {
      std::vector<std::string> own;
      for (const call::Variant& one : variants) {
        if (check) check(one);
        own.push_back(fmt::format("{} {} {} {} {} {}", one.bases.begin, one.bases.end, one.alleles,
                                  one.quality, one.allele_depths, one.costs));
      }
      return to_bytes(own);
    };
    call::run(context, source(), options, call::KnownSites(),
              {encode, [&](std::span<const std::byte> bytes) {
                 std::ranges::move(from_bytes<std::vector<std::string>>(bytes),
                                   std::back_inserter(lines));
               }});
    return lines;
  }

  Evolution random;
  Letters reference = random.mutated(random.bases(1500), 30, true);
  call::Genome genome{packed({reference})};
  std::vector<call::Recalibration> samples{3};
  call::Windows windows{genome, samples.size(), std::nullopt};
  std::vector<MadeRead> reads;
};
}  // namespace whorl::test
