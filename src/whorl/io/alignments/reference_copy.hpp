#pragma once
#include <string>
#include <vector>

#include "whorl/core/scratch_file.hpp"
#include "whorl/sequence/nucleotides.hpp"

namespace whorl::io {
/// htslib wants plain FASTA with an index beside it, and would otherwise turn to the network. This
/// is such a copy, in nameless files to which a folder has links.
class ReferenceCopy {
 public:
  explicit ReferenceCopy(const sequence::Nucleotides& reference);
  ReferenceCopy(const ReferenceCopy&) = delete;
  ReferenceCopy& operator=(const ReferenceCopy&) = delete;
  ~ReferenceCopy();

  [[nodiscard]] std::string path() const { return folder_ + "/reference.fa"; }

  std::vector<std::string> checksums;

 private:
  Descriptor fasta_ = make_scratch_file();
  Descriptor index_ = make_scratch_file();
  std::string folder_;
};
}  // namespace whorl::io
