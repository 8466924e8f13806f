#pragma once
#include "whorl/io/variant_files.hpp"
#include "whorl/io/variants/partitions.hpp"
#include "whorl/sequence/call/recalibration.hpp"

namespace whorl::io {
/// Collective. Aligns the job's reads into the `partitions`, as the records that align would write,
/// and counts their errors on the way. It identifies the checkpoint, by the `facts` too.
[[nodiscard]] call::Recalibration align_into(Partitions& partitions, Context& context,
                                             const align::Index& index, const CallJob& job,
                                             const call::KnownSites& known,
                                             const Checkpoint::Facts& facts, CallOutcome& outcome);
}  // namespace whorl::io
