#pragma once
#include "whorl/runtime/context.hpp"
#include "whorl/sequence/call/genotypes.hpp"

namespace whorl::call {
/// What becomes of the variants.
struct Flow {
  /// Gets those of a window, in order. Called on any rank and thread.
  std::function<Bytes(std::size_t contig, std::span<const Variant>, std::size_t thread)> encode;
  /// Gets those bytes in the order of the windows, on the root.
  std::function<void(std::span<const std::byte>)> take;
};

/// Collective. The checkpoint must be identified already.
Tally run(Context& context, const Source& source, const Options& options, const KnownSites& known,
          const Flow& flow);
}  // namespace whorl::call
