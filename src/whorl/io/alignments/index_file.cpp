#include <fmt/format.h>
#include <sys/stat.h>

#include <filesystem>

#include "whorl/core/hash.hpp"
#include "whorl/io/alignment_files.hpp"
#include "whorl/io/read/reading.hpp"
#include "whorl/io/sequence/packed_file.hpp"
#include "whorl/io/sequence_files.hpp"
#include "whorl/io/text/decoding.hpp"
#include "whorl/storage/objects.hpp"

namespace whorl::io {
namespace {
using align::Index;
constexpr const char* index_ending = ".whorl-index";
constexpr const char* header_name = "bwt/head";

struct Header {
  std::uint64_t version = 1;
  std::uint64_t source_sum = 0;
  Index::Shape shape;
};

template <class Visit>
void for_each_array(Index::Parts& parts, const Visit& visit) {
  for_each_part(parts.reference, visit);
  visit("bwt/rows", parts.blocks);
  visit("bwt/sums", parts.milestones);
  visit("bwt/spot", parts.samples);
  visit("bwt/jump", parts.jumps);
}

/// Nothing if it can't be read.
std::string start_of(const std::string& path) try {
  std::string start(32, '\0');
  start.resize(is_a_file(path) ? InputFile(path).read(0, start) : 0);
  return start;
} catch (const InputError&) {
  return "";
}

bool has_bytes(const std::string& path) { return !start_of(path).empty(); }

bool is_an_index(const std::string& path) { return start_of(path).ends_with(header_name); }

/// Sizes and times can stay the same through an edit, and change in a copy.
std::uint64_t checksum_of(const std::string& path) try {
  const InputFile file(path);
  Hasher hasher;
  std::string piece(std::size_t{1} << 18, '\0');
  const ByteStream next = raw_bytes(file, {0, file.size()});
  while (const std::size_t bytes = next(piece))
    hasher.add(std::as_bytes(std::span(piece).first(bytes)));
  return hasher.value();
} catch (const InputError& error) {
  throw InputError(path + ": " + error.what());
}

void save(OutputFile& file, const Index& index, std::uint64_t source_sum) {
  Cluster alone;
  ContainerWriter container(alone, file);
  Index::Parts parts = index.parts();
  container.add(header_name, to_bytes(Header{.source_sum = source_sum, .shape = parts.shape}));
  for_each_array(parts, [&](std::string_view name, auto items) {
    container.add_aligned(name, std::as_bytes(items));
  });
  container.finish();
  OutputFile::commit(alone, {&file});
}

/// The ranks of a host share its pages, so it counts toward no rank's budget.
std::optional<Index> try_to_map(const IndexOptions& options, std::uint64_t source_sum,
                                bool checks_the_sum) try {
  const auto container =
      std::make_shared<const Container>(Container::open(options.path, {}, checks_the_sum));
  const std::span header = container->items<Header>(header_name);
  if (header.size() != 1 || header[0].version != Header().version ||
      header[0].source_sum != source_sum || (options.is_wide && header[0].shape.is_wide == 0))
    return std::nullopt;
  Index::Parts parts{header[0].shape};
  for_each_array(parts, [&]<class T>(const char* name, std::span<const T>& items) {
    items = container->items<T>(name);
  });
  return Index(parts, container);
} catch (const InputError&) {
  return std::nullopt;
}

/// Collective.
std::optional<Index> map_on_all(Cluster& cluster, const IndexOptions& options,
                                std::uint64_t source_sum) {
  std::optional<Index> index;
  if (cluster.is_root()) index = try_to_map(options, source_sum, true);
  bool is_sound = index.has_value();
  cluster.broadcast(is_sound);
  if (is_sound && !cluster.is_root()) index = try_to_map(options, source_sum, false);
  return cluster.allreduce(index ? 1 : 0, Min{}) == 1 ? index : std::nullopt;
}

/// Collective, for those ranks that `must`.
std::optional<Index> build(Context& context, const sequence::Nucleotides& bases,
                           const std::string& reference, bool is_wide, bool must) {
  std::optional<Index> index;
  context.cluster().together([&] {
    if (!must) return;
    try {
      index = align::build_index(context, bases, is_wide);
    } catch (const InputError& error) {
      throw InputError(name_of(reference) + ": " + error.what());
    } catch (const Error&) {
      if (!context.is_asked_to_stop()) throw;
    }
  });
  context.stop_if_asked();
  return index;
}

void refuse_indexes(const std::string& reference) {
  std::error_code absent;
  if (is_an_index(reference) || (!std::filesystem::exists(reference, absent) &&
                                 std::filesystem::exists(reference + ".bwt", absent)))
    throw InputError(reference + ": it names an index; give the FASTA file that it was made from");
}

/// Null if it can't be written, and needn't be.
std::unique_ptr<OutputFile> open_to_save(Context& context, const std::string& reference,
                                         const IndexOptions& options) try {
  if (are_one_file(reference, options.path))
    throw UsageError(fmt::format("{} is the reference, and can't be its index too", reference));
  if (options.path != reference + index_ending && has_bytes(options.path) &&
      !is_an_index(options.path))
    throw UsageError(fmt::format("{} is not an index, and would be replaced by one", options.path));
  Cluster alone;
  auto file = std::make_unique<OutputFile>(alone, options.path);
  if (has_bytes(options.path))
    context.observer().note(
        fmt::format("{} is outdated or damaged, and is built again", options.path));
  if (struct stat status{}; stat(reference.c_str(), &status) == 0)
    file->set_permissions((status.st_mode & DEFFILEMODE) | S_IWUSR);
  return file;
} catch (const UsageError&) {
  throw;
} catch (const Error& error) {
  if (options.must_be_saved) throw;
  context.observer().note(
      fmt::format("the next run will have to index {} again: {}", reference, error.what()));
  return nullptr;
}
}  // namespace

OpenedIndex open_index(Context& context, const std::string& reference, const IndexOptions& given) {
  Cluster& cluster = context.cluster();
  IndexOptions options = given;
  if (options.path.empty()) options.path = reference + index_ending;
  const bool is_pipe = InputFile::is_pipe(reference);
  if (is_pipe && (options.must_be_saved || !given.path.empty()))
    throw UsageError("a reference that comes through a pipe can't have a stored index");
  if (!is_pipe && InputFile::is_pipe(options.path))
    throw UsageError("an index must be a file, as it is mapped into memory");
  std::uint64_t sum = 0;
  cluster.together([&] {
    if (!cluster.is_root() || is_pipe) return;
    refuse_indexes(reference);
    sum = checksum_of(reference);
  });
  cluster.broadcast(sum);
  if (auto index = is_pipe ? std::nullopt : map_on_all(cluster, options, sum))
    return {std::move(*index), options.path};

  std::unique_ptr<OutputFile> file;
  cluster.together([&] {
    if (cluster.is_root() && !is_pipe) file = open_to_save(context, reference, options);
  });
  const auto bases = read_sequences<sequence::Nucleotides>(
      context, reference, {.is_cached = false, .refuses_gaps = true});
  std::optional<Index> own = build(context, bases, reference, options.is_wide, cluster.is_root());
  cluster.together([&] {
    if (file && own) save(*file, *own, sum);
  });
  if (cluster.size() > 1) {
    if (auto shared = is_pipe ? std::nullopt : map_on_all(cluster, options, sum))
      return {std::move(*shared), options.path, true};
    if (auto other = build(context, bases, reference, options.is_wide, !own))
      own = std::move(other);
  }
  if (!own) throw Error("indexing was stopped");
  return {std::move(*own), options.path, true};
}
}  // namespace whorl::io
