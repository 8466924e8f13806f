#pragma once
#include <string>
#include <unordered_map>

#include "whorl/io/variant_files.hpp"
#include "whorl/sequence/call/genome.hpp"

namespace whorl::io {
/// The contigs of a reference or a header, by name.
class ContigNames {
 public:
  /// Messages call their owner `where`. Throws InputError if a name is there twice.
  ContigNames(std::vector<std::string> names, std::string where);
  ContigNames(const sequence::Records& contigs, std::string where);

  [[nodiscard]] std::span<const std::string> all() const { return names_; }
  [[nodiscard]] const std::string& where() const { return where_; }
  [[nodiscard]] std::optional<std::size_t> find(std::string_view name) const;
  /// Throws InputError, with a hint at a like name, unless it is there or may be added.
  [[nodiscard]] std::size_t require(std::string_view name);
  [[noreturn]] void refuse(std::string_view name) const;

  bool takes_any = false;  ///< For a VCF whose header lists none.

 private:
  std::vector<std::string> names_;
  std::string where_;
  std::unordered_map<std::string, std::size_t> numbers_;
};

/// None if there are neither regions nor targets. With both, what lies in both. Given a `genome`,
/// one that begins past its contig's end is an error. Throws UsageError or InputError.
[[nodiscard]] std::optional<std::vector<call::Stretch>> stretches_of(const Regions& regions,
                                                                     ContigNames& names,
                                                                     const call::Genome* genome);

/// Calls visit(line) for those of a text file, plain or compressed, that are neither blank nor
/// comments. InputErrors get the file and the line.
void for_each_line(const std::string& path, const std::function<void(std::string_view)>& visit);
}  // namespace whorl::io
