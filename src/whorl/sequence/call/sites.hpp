#pragma once
#include "whorl/sequence/call/pile.hpp"
#include "whorl/sequence/call/weigher.hpp"

namespace whorl::call {
/// Of the reads at a site.
struct MappingQualities {
  void add(const PackedRead& read) {
    ++reads;
    squares += std::uint64_t{read.mapping_quality} * read.mapping_quality;
  }

  std::uint64_t reads = 0;
  std::uint64_t squares = 0;
};

struct Site {
  std::size_t position = 0;
  std::span<const Support> samples;
  MappingQualities mapping;
};

/// Picks some sites of a window's targets, and weighs their bases.
class SiteScanner {
 public:
  enum class Pick : std::uint8_t {
    doubtful,   ///< Unless all samples plainly match the reference.
    differing,  ///< Where any read differs from it.
    covered,
  };

  SiteScanner(Weigher weigher, const Memory& memory)
      : weigher_(std::move(weigher)), keys_(memory) {}

  /// From left to right.
  void scan(const Pile& pile, Pick pick, const std::function<void(const Site&)>& visit);

 private:
  void mark(const Pile& pile, std::size_t sample, Pick pick);
  void gather(const Pile& pile, Site& site);

  Weigher weigher_;
  std::vector<std::uint8_t> is_picked_;
  std::vector<std::int32_t> depths_;
  std::vector<std::int64_t> evidence_;
  std::vector<std::size_t> touched_;
  List<std::uint64_t> keys_;
  std::vector<std::size_t> offsets_;
  std::vector<Support> supports_;
};
}  // namespace whorl::call
