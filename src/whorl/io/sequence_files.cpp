#include "whorl/io/sequence_files.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <filesystem>

#include "whorl/io/read/reading.hpp"
#include "whorl/io/sequence/formats.hpp"
#include "whorl/io/sequence/packed_file.hpp"

namespace whorl::io {
namespace {
using sequence::Nucleotides;
using sequence::Residues;

template <class Sequences>
using PackerOf = std::conditional_t<std::is_same_v<Sequences, Residues>, sequence::ResiduePacker,
                                    sequence::NucleotidePacker>;

struct Stopped : std::exception {};

template <class Packer>
auto finish(Context& context, Packer packer, const SequenceFlaws& flaws, const std::string& name,
            const SequenceOptions& options) {
  auto sequences = std::move(packer).finish();
  if (sequences.records() == 0 && !options.may_be_empty) throw InputError("it has no sequence");
  if (sequences.records() == 0) context.observer().warning(name + ": it has no sequence");
  if constexpr (std::is_same_v<Packer, sequence::ResiduePacker>) {
    const bool is_dna = sequences.is_plainly_dna();
    if (options.must_be_protein && is_dna)
      throw InputError("it holds DNA, and proteins are needed");
    if (is_dna && flaws.foreign_line > 0)
      throw InputError(
          fmt::format("line {}: it has a letter that is not DNA, as the rest is; this "
                      "may be a stray line, or a . that should be a -",
                      flaws.foreign_line));
    if (flaws.line_of_words > 0)
      context.observer().warning(fmt::format(
          "{}: line {} looks like words, but was read as residues", name, flaws.line_of_words));
  }
  if (options.refuses_gaps && flaws.gap_letters > 0)
    throw InputError("it has gaps (-), as an alignment does; remove them, or make them N");
  const auto warn = [&](std::size_t count, std::string_view noun) {
    if (count > 0)
      context.observer().warning(fmt::format("{}: left out {}", name, counted(count, noun)));
  };
  warn(flaws.empty_records, "empty record");
  warn(flaws.gap_letters, "gap letter");
  return sequences;
}

template <class Sequences>
Sequences parse(Context& context, const std::string& path, const SequenceOptions& options) {
  std::error_code unknown;
  const auto exists = [&](const char* ending) {
    return std::filesystem::exists(path + ending, unknown);
  };
  if (!exists("") && (exists(".nsq") || exists(".nal") || exists(".psq") || exists(".pal"))) {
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
  PackerOf<Sequences> packer(context.memory());
  SequenceFlaws flaws;
  if (is_packed && !file.is_seekable()) throw InputError("a .2bit file can't come through a pipe");
  if (is_packed) {
    parse_two_bit(Buffer<std::byte>::map_file(file.descriptor(), 0, file.size(), context.memory()),
                  packer, flaws, pause);
  } else {
    parse_fasta(decoded_text(file, ""), packer, flaws, pause);
  }
  pause(file.size());  // A stop makes a pipe seem to end.
  return finish(context, std::move(packer), flaws, name_of(path), options);
}

/// Collective. Only the root gets them.
template <class Sequences>
std::optional<Sequences> parse_on_root(Context& context, const std::string& path,
                                       const SequenceOptions& options) {
  std::optional<Sequences> sequences;
  context.cluster().together([&] {
    try {
      if (context.cluster().is_root()) sequences = parse<Sequences>(context, path, options);
    } catch (const Stopped&) {
      return;
    } catch (const InputError& error) {
      if (!context.is_asked_to_stop()) throw InputError(name_of(path) + ": " + error.what());
    }
  });
  context.stop_if_asked();
  return sequences;
}

/// Collective. Gives every rank the root's.
template <class Sequences>
Sequences share(Context& context, const std::optional<Sequences>& on_root) {
  Cluster& cluster = context.cluster();
  const auto copies = std::make_shared<std::vector<Buffer<std::byte>>>();
  auto parts = on_root ? on_root->parts() : typename Sequences::Parts();
  for_each_part(parts, [&]<class T>(std::string_view /*name*/, std::span<const T>& items) {
    std::size_t size = items.size();
    cluster.broadcast(size);
    cluster.together(
        [&] { copies->emplace_back(cluster.is_root() ? 0 : size * sizeof(T), context.memory()); });
    cluster.fetch_from_root(std::as_bytes(items), 0, copies->back());
    items = {reinterpret_cast<const T*>(copies->back().data()), copies->back().size() / sizeof(T)};
  });
  return on_root ? *on_root : Sequences(parts, copies, context.memory());
}

template <class Sequences>
std::optional<Sequences> try_to_open(const std::string& path, const FileStamp& source,
                                     const Context& context) try {
  // The other ranks touch only the pages that their tasks need.
  const bool checks_the_sum = context.cluster().is_root();
  return open_packed<Sequences>(Container::open(path, context.memory(), checks_the_sum), source,
                                context.memory());
} catch (const InputError&) {
  return std::nullopt;
}
}  // namespace

template <class Sequences>
Sequences read_sequences(Context& context, const std::string& path,
                         const SequenceOptions& options) {
  Cluster& cluster = context.cluster();
  struct stat status{};
  bool is_cached = !InputFile::is_pipe(path) && stat(path.c_str(), &status) == 0 &&
                   options.is_cached.value_or(cluster.size() > 1 && status.st_size >= 16 << 20);
  cluster.broadcast(is_cached);
  if (!is_cached) return share(context, parse_on_root<Sequences>(context, path, options));
  FileStamp source{static_cast<std::uint64_t>(status.st_size), status.st_mtim.tv_sec,
                   status.st_mtim.tv_nsec};
  cluster.broadcast(source);
  const std::string cache = path + ".whorl-packed";
  const auto all_have = [&](const auto& found) {
    return cluster.allreduce(found ? 1 : 0, Min{}) == 1;
  };
  if (const auto cached = try_to_open<Sequences>(cache, source, context);
      all_have(cached) && cached)
    return *cached;

  const auto on_root = parse_on_root<Sequences>(context, path, options);
  try {
    if (on_root) write_packed(cache, *on_root, source, status.st_mode & DEFFILEMODE);
  } catch (const Error& error) {
    context.observer().note(
        fmt::format("the next run will have to read {} again: {}", path, error.what()));
  }
  cluster.barrier();
  const auto cached = try_to_open<Sequences>(cache, source, context);
  return all_have(cached) && cached ? *cached : share(context, on_root);
}

template <class Sequences>
Sequences parse_sequences(Context& context, std::string_view fasta, const std::string& name,
                          const SequenceOptions& options) try {
  PackerOf<Sequences> packer(context.memory());
  SequenceFlaws flaws;
  const auto next = [&](std::span<char> room) {
    const std::size_t count = fasta.copy(room.data(), room.size());
    fasta.remove_prefix(count);
    return count;
  };
  parse_fasta(next, packer, flaws, [&](std::size_t) { context.memory().relax(); });
  return finish(context, std::move(packer), flaws, name, options);
} catch (const InputError& error) {
  throw InputError(name + ": " + error.what());
}

template Nucleotides read_sequences(Context&, const std::string&, const SequenceOptions&);
template Residues read_sequences(Context&, const std::string&, const SequenceOptions&);
template Nucleotides parse_sequences(Context&, std::string_view, const std::string&,
                                     const SequenceOptions&);
template Residues parse_sequences(Context&, std::string_view, const std::string&,
                                  const SequenceOptions&);
}  // namespace whorl::io
