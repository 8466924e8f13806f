#include "whorl/io/hits/searched.hpp"

namespace whorl::io {
Sequences Sequences::read(Context& context, search::Task task, std::string_view source,
                          SequenceOptions options, const std::string& text_name) {
  options.must_be_protein = task == search::Task::blastp;
  const auto read_as = [&]<class Kind>(std::type_identity<Kind>) {
    return Sequences(text_name.empty() ? read_sequences<Kind>(context, std::string(source), options)
                                       : parse_sequences<Kind>(context, source, text_name, options),
                     std::in_place);
  };
  return options.must_be_protein ? read_as(std::type_identity<sequence::Residues>())
                                 : read_as(std::type_identity<sequence::Nucleotides>());
}

std::string Sequences::spelled(std::size_t record, Range range, bool is_minus) const {
  const std::size_t first = range_of(record).begin + range.begin;
  std::string text(range.size(), 0);
  if (proteins() != nullptr) {
    std::ranges::transform(proteins()->in({first, first + range.size()}), text.begin(),
                           [](std::uint8_t letter) { return sequence::residue_names[letter]; });
    return text;
  }
  dna()->unpack(first, {reinterpret_cast<std::uint8_t*>(text.data()), text.size()});
  if (is_minus) std::ranges::reverse(text);
  for (char& letter : text) {
    const auto bases = static_cast<std::uint8_t>(letter);
    letter = sequence::letter_names[is_minus ? sequence::complement(bases) : bases];
  }
  return text;
}

search::Summary Searched::run(Context& context, const search::Options& options,
                              const std::function<void(const search::QueryHits&)>& take) const {
  if (queries.dna() != nullptr)
    return search::run(context, *queries.dna(), *database.dna(), options, take);
  return search::run(context, *queries.proteins(), *database.proteins(), options, take);
}
}  // namespace whorl::io
