#include <cstdlib>

#include "whorl/io/variants/regions.hpp"
#include "whorl/io/variants/variant_records.hpp"
#include "whorl/sequence/maf/estimator.hpp"

namespace {
using namespace whorl;

void estimate(std::span<const std::byte> records, bool is_binary) try {
  const io::VariantHeader header{is_binary, 3, {1, 2}, {"c"}};
  const maf::Options options{.wants_spectrum = true};
  const maf::Solver solver = maf::make_solver(nullptr);
  maf::Estimator estimator(solver, options, header.people);
  io::for_each_variant(header, records, [&](const io::VariantRecord& record) {
    io::add_likelihoods(header, record, estimator);
  });
  const Bytes result = estimator.finish();
  ByteReader reader(result);
  std::ignore = reader.read<maf::Counts>();
  std::ignore = reader.read<std::vector<std::string>>();
  for (const maf::Row& row : reader.read<std::vector<maf::Row>>()) {
    if (!(row.frequency >= 0 && row.frequency <= 0.5 && std::isfinite(row.ratio)) ||
        row.major == row.minor)
      std::abort();
  }
  for (const float value : reader.read<maf::Bands>()) {
    if (!(value >= 0 && value <= 7)) std::abort();
  }
} catch (const InputError&) {  // NOLINT(bugprone-empty-catch)
}

void parse_region(std::string text) try {
  io::ContigNames names({"c", "c:1", "2"}, "the header");
  for (const call::Stretch& one : io::stretches_of({{std::move(text)}}, names, nullptr)
                                      .value_or(std::vector<call::Stretch>())) {
    if (one.contig > 2 || one.bases.begin >= one.bases.end) std::abort();
  }
} catch (const Error&) {  // NOLINT(bugprone-empty-catch)
}
}  // namespace

// Records of VCF and BCF that are accepted give sound estimates, and regions are not empty.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  for (const bool is_binary : {false, true})
    estimate(std::as_bytes(std::span(data, size)), is_binary);
  parse_region({data, data + std::min<std::size_t>(size, 100)});
  return 0;
}
