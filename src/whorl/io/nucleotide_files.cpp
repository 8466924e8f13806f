#include "whorl/io/nucleotide_files.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <filesystem>

#include "whorl/io/read/reading.hpp"
#include "whorl/io/sequence/formats.hpp"
#include "whorl/io/sequence/packed_file.hpp"

namespace whorl::io {
namespace {
using sequence::Nucleotides;

struct Stopped : std::exception {};

Nucleotides finish(Context& context, sequence::NucleotidePacker packer, const SequenceFlaws& flaws,
                   const std::string& name, IfEmpty if_empty) {
  Nucleotides nucleotides = std::move(packer).finish();
  if (nucleotides.records() == 0 && if_empty == IfEmpty::fail)
    throw InputError("it has no sequence");
  if (nucleotides.records() == 0) context.observer().warning(name + ": it has no sequence");
  const auto warn = [&](std::size_t count, std::string_view noun) {
    if (count > 0)
      context.observer().warning(fmt::format("{}: left out {}", name, counted(count, noun)));
  };
  warn(flaws.empty_records, "empty record");
  warn(flaws.gap_letters, "gap letter");
  return nucleotides;
}

Nucleotides parse(Context& context, const std::string& path, IfEmpty if_empty) {
  std::error_code unknown;
  const auto exists = [&](const char* ending) {
    return std::filesystem::exists(path + ending, unknown);
  };
  if (!exists("") && (exists(".nsq") || exists(".nal"))) {
    throw InputError(
        "it names a database of makeblastdb; give the FASTA file that it was made from, or write "
        "one with blastdbcmd -entry all");
  }
  const InputFile file(path, [&] { return context.is_asked_to_stop(); });
  const bool is_packed = is_two_bit(file.signature());
  const bool is_compressed = format_of_signature(file.signature()).compression != Compression::none;
  const auto pause = [&](std::size_t bytes) {
    context.report({"reading", "bytes", static_cast<double>(bytes),
                    is_compressed ? 0 : static_cast<double>(file.size())});
    context.memory().relax();
    if (context.is_asked_to_stop()) throw Stopped();
  };
  sequence::NucleotidePacker packer(context.memory());
  SequenceFlaws flaws;
  if (is_packed && !file.is_seekable()) throw InputError("a .2bit file can't come through a pipe");
  if (is_packed) {
    parse_two_bit(Buffer<std::byte>::map_file(file.descriptor(), 0, file.size(), context.memory()),
                  packer, flaws, pause);
  } else {
    parse_fasta(decoded_text(file, ""), packer, flaws, pause);
  }
  pause(file.size());  // A stop makes a pipe seem to end.
  return finish(context, std::move(packer), flaws, name_of(path), if_empty);
}

/// Collective. Only the root gets them.
std::optional<Nucleotides> parse_on_root(Context& context, const std::string& path,
                                         IfEmpty if_empty) {
  std::optional<Nucleotides> nucleotides;
  context.cluster().together([&] {
    try {
      if (context.cluster().is_root()) nucleotides = parse(context, path, if_empty);
    } catch (const Stopped&) {
      return;
    } catch (const InputError& error) {
      if (!context.is_asked_to_stop()) throw InputError(name_of(path) + ": " + error.what());
    }
  });
  context.stop_if_asked();
  return nucleotides;
}

/// Collective. Gives every rank the root's.
Nucleotides share(Context& context, const std::optional<Nucleotides>& on_root) {
  Cluster& cluster = context.cluster();
  const auto copies = std::make_shared<std::vector<Buffer<std::byte>>>();
  const auto fetch = [&]<class T>(std::span<const T> items) {
    std::size_t size = items.size();
    cluster.broadcast(size);
    cluster.together(
        [&] { copies->emplace_back(cluster.is_root() ? 0 : size * sizeof(T), context.memory()); });
    cluster.fetch_from_root(std::as_bytes(items), 0, copies->back());
    return std::span(reinterpret_cast<const T*>(copies->back().data()),
                     copies->back().size() / sizeof(T));
  };
  const auto from = on_root ? on_root->parts() : Nucleotides::Parts();
  Nucleotides::Parts parts{fetch(from.words), fetch(from.ends), fetch(from.ambiguities),
                           fetch(from.title_ends)};
  const std::span titles = fetch(std::span(from.titles));
  parts.titles = {titles.data(), titles.size()};
  return on_root ? *on_root : Nucleotides(parts, copies);
}

std::optional<Nucleotides> try_to_open(const std::string& path, const FileStamp& source,
                                       const Memory& memory) try {
  return open_packed(Container::open(path, memory), source);
} catch (const InputError&) {
  return std::nullopt;
}
}  // namespace

Nucleotides read_nucleotides(Context& context, const std::string& path, IfEmpty if_empty) {
  return share(context, parse_on_root(context, path, if_empty));
}

Nucleotides parse_nucleotides(Context& context, std::string_view fasta, const std::string& name,
                              IfEmpty if_empty) try {
  sequence::NucleotidePacker packer(context.memory());
  SequenceFlaws flaws;
  const auto next = [&](std::span<char> room) {
    const std::size_t count = fasta.copy(room.data(), room.size());
    fasta.remove_prefix(count);
    return count;
  };
  parse_fasta(next, packer, flaws, [&](std::size_t) { context.memory().relax(); });
  return finish(context, std::move(packer), flaws, name, if_empty);
} catch (const InputError& error) {
  throw InputError(name + ": " + error.what());
}

Nucleotides read_nucleotides_cached(Context& context, const std::string& path) {
  Cluster& cluster = context.cluster();
  struct stat status{};
  bool is_a_file = !InputFile::is_pipe(path) && stat(path.c_str(), &status) == 0;
  cluster.broadcast(is_a_file);
  if (!is_a_file) return read_nucleotides(context, path);
  FileStamp source{static_cast<std::uint64_t>(status.st_size), status.st_mtim.tv_sec,
                   status.st_mtim.tv_nsec};
  cluster.broadcast(source);
  const std::string cache = path + ".whorl-packed";
  const auto all_have = [&](const auto& found) {
    return cluster.allreduce(found ? 1 : 0, Min{}) == 1;
  };
  if (const auto cached = try_to_open(cache, source, context.memory()); all_have(cached) && cached)
    return *cached;

  const auto on_root = parse_on_root(context, path, IfEmpty::fail);
  try {
    if (on_root) write_packed(cache, *on_root, source, status.st_mode & DEFFILEMODE);
  } catch (const Error& error) {
    context.observer().note(
        fmt::format("the next run will have to read {} again: {}", path, error.what()));
  }
  cluster.barrier();
  const auto cached = try_to_open(cache, source, context.memory());
  return all_have(cached) && cached ? *cached : share(context, on_root);
}
}  // namespace whorl::io
