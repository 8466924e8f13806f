#include "whorl/io/variants/known_file.hpp"

#include <fmt/format.h>

#include "whorl/core/words.hpp"
#include "whorl/io/variants/variant_source.hpp"
#include "whorl/primitives/sort.hpp"
#include "whorl/runtime/outbox.hpp"

namespace whorl::io {
namespace {
std::string in_upper_case(std::string_view allele) {
  std::string upper(allele);
  for (char& letter : upper)
    letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  return upper;
}

void read_keys(Context& context, const std::string& path, const call::Genome& genome,
               const ContigNames& names, List<std::uint64_t>& keys) {
  VariantSource source(HtsInput(path), context.threads().count());
  std::string unknown_contig;
  std::size_t records = 0;
  std::size_t misfits = 0;
  const auto add = [&](const VariantRecord& record) {
    const auto contig = names.find(record.contig);
    if (!contig) {
      if (unknown_contig.empty()) unknown_contig = record.contig;
      return;
    }
    ++records;
    const std::string reference = in_upper_case(record.alleles[0]);
    std::uint8_t letter = 0;
    genome.unpack(*contig, std::min<std::int64_t>(record.position, UINT32_MAX) - 1, {&letter, 1});
    if (letter == sequence::any_base || !reference.starts_with(sequence::letter_names[letter])) {
      ++misfits;
      return;
    }
    for (const std::string_view other : std::span(record.alleles).subspan(1))
      keys.push_back(call::KnownSites::key_of(genome.place(*contig, record.position - 1), reference,
                                              in_upper_case(other)));
  };
  while (const auto piece = context.is_asked_to_stop() ? std::nullopt : source.next()) {
    for_each_variant(source.header(), *piece, add);
    context.memory().relax();
    context.report({"reading known sites", "records", static_cast<double>(records)});
  }
  if (records == 0 && !unknown_contig.empty()) names.refuse(unknown_contig);
  if (4 * misfits > records)
    throw InputError(
        fmt::format("{} of its {} records have another REF than {}, so it is of another reference",
                    grouped(misfits), grouped(records), names.where()));
  primitives::sort(context.threads(), std::span(keys));
}
}  // namespace

call::KnownSites read_known_sites(Context& context, const std::string& path,
                                  const call::Genome& genome, const ContigNames& names) {
  call::KnownSites known(context.memory());
  if (path.empty()) return known;
  Cluster& cluster = context.cluster();
  cluster.together([&] {
    if (cluster.is_root())
      in_file(path, [&] { read_keys(context, path, genome, names, known.keys); });
  });
  context.stop_if_asked();
  std::size_t count = known.keys.size();
  cluster.broadcast(count);
  cluster.together([&] { known.keys.extend(count - known.keys.size()); });
  share_from_root(context, std::span(known.keys));
  return known;
}
}  // namespace whorl::io
