#pragma once
#include <variant>

#include "whorl/io/sequence_files.hpp"
#include "whorl/sequence/search/search.hpp"

namespace whorl::io {
/// DNA or proteins, whichever a task takes.
class Sequences : public sequence::Records {
 public:
  /// From a file, or from FASTA text that messages call `text_name`. Collective.
  [[nodiscard]] static Sequences read(Context& context, search::Task task, std::string_view source,
                                      SequenceOptions options, const std::string& text_name = "");

  [[nodiscard]] const sequence::Nucleotides* dna() const { return std::get_if<0>(&held_); }
  [[nodiscard]] const sequence::Residues* proteins() const { return std::get_if<1>(&held_); }
  /// A part of a record, or its reverse complement.
  [[nodiscard]] std::string spelled(std::size_t record, Range range, bool is_minus) const;

 private:
  template <class Kind>
  Sequences(const Kind& held, std::in_place_t /*tag*/) : Records(held), held_(held) {}

  std::variant<sequence::Nucleotides, sequence::Residues> held_;
};

struct Searched {
  /// As search::run.
  search::Summary run(Context& context, const search::Options& options,
                      const std::function<void(const search::QueryHits&)>& take) const;

  Sequences queries;
  Sequences database;
};
}  // namespace whorl::io
