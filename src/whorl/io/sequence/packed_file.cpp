#include "whorl/io/sequence/packed_file.hpp"

namespace whorl::io {
namespace {
struct Header {
  std::uint64_t version = 1;
  FileStamp source;
  bool operator==(const Header&) const = default;
};

template <class T>
std::span<const T> items_of(const Container& container, const std::string& name) {
  const std::span bytes = container.section(name);
  if (reinterpret_cast<std::uintptr_t>(bytes.data()) % alignof(T) != 0 ||
      bytes.size() % sizeof(T) != 0) {
    throw InputError("its sections are out of place");
  }
  return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
}
}  // namespace

// Names of eight letters keep the numbers aligned.
void write_packed(const std::string& path, const sequence::Nucleotides& nucleotides,
                  const FileStamp& source, unsigned permissions) {
  Cluster alone;
  OutputFile file(alone, path);
  file.set_permissions(permissions);
  ContainerWriter container(alone, file);
  const sequence::Nucleotides::Parts& parts = nucleotides.parts();
  container.add("dna/head", to_bytes(Header{.source = source}));
  container.add("dna/bits", std::as_bytes(parts.words));
  container.add("dna/ends", std::as_bytes(parts.ends));
  container.add("dna/runs", std::as_bytes(parts.ambiguities));
  container.add("ids/ends", std::as_bytes(parts.title_ends));
  container.add("ids/text", std::as_bytes(std::span(parts.titles)));
  container.finish();
  OutputFile::commit(alone, {&file});
}

sequence::Nucleotides open_packed(Container container, const FileStamp& source) {
  const auto owner = std::make_shared<const Container>(std::move(container));
  const std::span header = items_of<Header>(*owner, "dna/head");
  if (header.size() != 1 || header.front() != Header{.source = source})
    throw InputError("it is of another file or version");
  return {{items_of<std::uint64_t>(*owner, "dna/bits"), items_of<std::uint64_t>(*owner, "dna/ends"),
           items_of<sequence::Ambiguity>(*owner, "dna/runs"),
           items_of<std::uint64_t>(*owner, "ids/ends"), owner->text("ids/text")},
          owner};
}
}  // namespace whorl::io
