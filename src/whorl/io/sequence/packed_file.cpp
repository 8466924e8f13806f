#include "whorl/io/sequence/packed_file.hpp"

namespace whorl::io {
namespace {
using sequence::Nucleotides;
using sequence::Residues;

struct Header {
  std::uint64_t version = 1;
  FileStamp source;
  bool operator==(const Header&) const = default;
};

template <class Sequences>
constexpr const char* header_name =
    std::is_same_v<Sequences, Nucleotides> ? "dna/head" : "res/head";
}  // namespace

template <class Sequences>
void write_packed(const std::string& path, const Sequences& sequences, const FileStamp& source,
                  unsigned permissions) {
  Cluster alone;
  OutputFile file(alone, path);
  file.set_permissions(permissions);
  ContainerWriter container(alone, file);
  container.add(header_name<Sequences>, to_bytes(Header{.source = source}));
  auto parts = sequences.parts();
  for_each_part(
      parts, [&](std::string_view name, auto items) { container.add(name, std::as_bytes(items)); });
  container.finish();
  OutputFile::commit(alone, {&file});
}

template <class Sequences>
Sequences open_packed(Container container, const FileStamp& source, const Memory& memory) {
  const auto owner = std::make_shared<const Container>(std::move(container));
  const std::span header = owner->items<Header>(header_name<Sequences>);
  if (header.size() != 1 || header.front() != Header{.source = source})
    throw InputError("it is of another file or version");
  typename Sequences::Parts parts;
  for_each_part(parts, [&]<class T>(const char* name, std::span<const T>& items) {
    items = owner->items<T>(name);
  });
  return {parts, owner, memory};
}

template void write_packed(const std::string&, const Nucleotides&, const FileStamp&, unsigned);
template void write_packed(const std::string&, const Residues&, const FileStamp&, unsigned);
template Nucleotides open_packed(Container, const FileStamp&, const Memory&);
template Residues open_packed(Container, const FileStamp&, const Memory&);
}  // namespace whorl::io
