#include "whorl/core/words.hpp"
#include "whorl/sequence/align/align.hpp"

namespace whorl::align {
void Reads::add(std::string_view name, std::span<const std::uint8_t> letters,
                std::span<const std::uint8_t> qualities) {
  if (letters.size() > max_read_bases)
    throw InputError("it has more than " + grouped(max_read_bases) + " bases, which is the limit");
  if (qualities.size() != letters.size()) throw InputError("each base needs a quality");
  names_ += name;
  name_ends_.push_back(names_.size());
  letters_.insert(letters_.end(), letters.begin(), letters.end());
  qualities_.insert(qualities_.end(), qualities.begin(), qualities.end());
  ends_.push_back(letters_.size());
}

void Reads::reserve(std::size_t bases) {
  letters_.reserve(bases);
  qualities_.reserve(bases);
}

std::span<const std::uint8_t> Reads::letters(std::size_t read, bool is_reverse,
                                             std::vector<std::uint8_t>& room) const {
  const std::span forward = letters(read);
  if (!is_reverse) return forward;
  room.resize(forward.size());
  std::ranges::transform(forward.rbegin(), forward.rend(), room.begin(),
                         [](std::uint8_t letter) { return sequence::complement(letter); });
  return room;
}

void Reads::write(ByteWriter& writer) const {
  writer.write(names_);
  writer.write(name_ends_);
  writer.write(ends_);
  writer.write(letters_);
  writer.write(qualities_);
}

Reads Reads::read(ByteReader& reader) {
  Reads reads;
  reads.names_ = reader.read<std::string>();
  for (auto* ends : {&reads.name_ends_, &reads.ends_})
    *ends = reader.read<std::vector<std::size_t>>();
  for (auto* bytes : {&reads.letters_, &reads.qualities_})
    *bytes = reader.read<std::vector<std::uint8_t>>();
  return reads;
}
}  // namespace whorl::align
