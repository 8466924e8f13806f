#pragma once
#include "whorl/io/variants/regions.hpp"
#include "whorl/sequence/call/known_sites.hpp"

namespace whorl::io {
/// Collective. From a VCF or BCF; an empty `path` gives none. Throws InputError if it is of another
/// reference.
[[nodiscard]] call::KnownSites read_known_sites(Context& context, const std::string& path,
                                                const call::Genome& genome,
                                                const ContigNames& names);
}  // namespace whorl::io
