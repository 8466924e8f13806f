#pragma once
#include <variant>

#include "whorl/core/simd.hpp"
#include "whorl/elastic/store.hpp"
#include "whorl/learn/kmeans/kmeans.hpp"
#include "whorl/learn/mds/mds.hpp"
#include "whorl/sequence/pairwise/pairwise.hpp"
#include "whorl/sequence/search/search.hpp"

/// All that a worker can be asked to do: one of the engine's analyses, on data that is parsed.
namespace whorl::elastic {
struct KMeansCall {
  RealMatrixView points;
  kmeans::Options options;
  std::span<const double> weights;
};

struct MdsCall {
  mds::Data data;
  mds::Options options;
  Simd simd = active_simd();  ///< Its last digits depend on it.
};

template <class Sequences>
struct SearchCall {
  typename Sequences::Parts queries;
  typename Sequences::Parts database;
  search::Options options;
};

struct PairwiseCall {
  sequence::Residues::Parts queries;
  std::optional<sequence::Residues::Parts> targets;
  pairwise::Options options;
};

using Call = std::variant<KMeansCall, MdsCall, SearchCall<sequence::Nucleotides>,
                          SearchCall<sequence::Residues>, PairwiseCall>;

/// A call as it travels. Equal calls have equal records.
struct PackedCall {
  struct Input {
    Blob blob;
    std::span<const std::byte> contents;
  };
  Bytes record;
  std::vector<Input> inputs;  ///< The arrays that the record names.
};
[[nodiscard]] PackedCall pack(Call call, const Memory& memory);

/// Gives an input's contents, which must last until perform() returns.
using Fetch = std::function<std::span<const std::byte>(const Blob&)>;
/// Runs the record's analysis, for the sake of the rounds that it gives the context's Pool.
void perform(Context& context, std::span<const std::byte> record, const Fetch& fetch);
}  // namespace whorl::elastic
