#include "whorl/io/variants/cohort.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <filesystem>
#include <set>

#include "whorl/core/words.hpp"
#include "whorl/io/read/input_file.hpp"
#include "whorl/io/sequence_files.hpp"
#include "whorl/storage/objects.hpp"

namespace whorl::io {
namespace {
using Groups = std::vector<std::pair<std::string, std::string>>;

std::string without_controls(std::string text) {
  std::ranges::replace_if(text, [](unsigned char byte) { return byte < ' '; }, '_');
  return text;
}

void refuse_repeats(std::span<const std::string> paths) {
  std::map<std::pair<dev_t, ino_t>, std::string> seen;
  for (const std::string& path : paths) {
    if (is_url(path) && std::ranges::count(paths, path) > 1)
      throw UsageError(path + " is given twice");
    struct stat status{};
    if ((path == "-" ? fstat(STDIN_FILENO, &status) : stat(path.c_str(), &status)) != 0) continue;
    if (const auto [other, is_new] = seen.emplace(std::pair(status.st_dev, status.st_ino), path);
        !is_new)
      throw UsageError(other->second == path
                           ? fmt::format("{} is given twice", name_of(path))
                           : fmt::format("{} and {} are the same file", other->second, path));
  }
}

/// Collective. It opens the first file, unless it reads a reference.
call::Genome genome_of(Context& context, std::span<const std::string> paths,
                       const std::string& reference, std::optional<HtsInput> first,
                       std::map<std::size_t, AlignmentReader>& open) {
  Cluster& cluster = context.cluster();
  cluster.together([&] {
    if (!cluster.is_root()) return;
    refuse_repeats(paths);
    in_file(paths[0], [&] {
      open.emplace(0, AlignmentReader(first ? std::move(*first) : HtsInput(paths[0])));
    });
  });
  if (!reference.empty()) return read_genome(context, reference);
  std::vector<std::string> ids;
  std::vector<std::size_t> ends;
  cluster.together([&] {
    if (!cluster.is_root()) return;
    const sequence::Records contigs = in_file(paths[0], [&] { return open.at(0).contigs(); });
    for (std::size_t contig = 0; contig < contigs.records(); ++contig) {
      ids.emplace_back(contigs.id(contig));
      ends.push_back(contigs.range_of(contig).end);
    }
  });
  cluster.broadcast(ids);
  cluster.broadcast(ends);
  const auto builder = std::make_shared<sequence::IndexBuilder>(Memory());
  for (std::size_t contig = 0; contig < ids.size(); ++contig)
    builder->add(ends[contig], ids[contig]);
  return call::Genome(sequence::Records(builder->index(), builder));
}

/// Gives the files their samples, and returns those in the order in which they first appear.
std::vector<std::string> assign_samples(std::span<AlignmentFile> files, std::span<Groups> groups,
                                        const std::string& only) {
  std::multiset<std::string> taken;
  for (std::size_t file = 0; file < files.size(); ++file) {
    std::set<std::string> own;
    for (const auto& [id, name] : groups[file]) own.insert(name);
    if (own.empty() || own.contains("")) own.insert(sample_named_for(files[file].path));
    taken.insert(own.begin(), own.end());
  }
  std::vector<std::string> samples;
  std::map<std::string, std::uint32_t> numbers;
  for (std::size_t at = 0; at < files.size(); ++at) {
    AlignmentFile& file = files[at];
    // Files of one name in different folders are not one sample.
    std::string fallback = sample_named_for(file.path);
    if (taken.count(fallback) > 1) fallback = without_controls(file.path);
    if (groups[at].empty()) groups[at].emplace_back();
    std::set<std::uint32_t> own;
    for (const auto& [id, given] : groups[at]) {
      const std::string& name = !only.empty() ? only : given.empty() ? fallback : given;
      const auto [entry, is_new] = numbers.emplace(name, samples.size());
      if (is_new) samples.push_back(name);
      own.insert(file.sample_of_group[id] = entry->second);
    }
    file.samples.assign(own.begin(), own.end());
    if (own.size() == 1) file.sample_of_group.clear();
  }
  if (samples.size() > call::max_samples)
    throw InputError(fmt::format("there are more than {} samples", grouped(call::max_samples)));
  return samples;
}
}  // namespace

call::Genome read_genome(Context& context, const std::string& path) {
  std::error_code absent;
  const bool is_large = std::filesystem::is_regular_file(path, absent) &&
                        std::filesystem::file_size(path, absent) >= 16 << 20;
  return call::Genome(read_sequences<sequence::Nucleotides>(
      context, path, {.is_cached = is_large, .refuses_gaps = true}));
}

std::string sample_named_for(const std::string& path) {
  if (InputFile::is_pipe(path)) return "sample";
  std::filesystem::path name = std::filesystem::path(path).filename();
  if (name.extension() == ".gz" || name.extension() == ".zst") name = name.stem();
  return without_controls(name.stem());
}

Cohort::Cohort(Context& context, std::span<const std::string> paths, const std::string& reference,
               const std::string& sample, std::optional<HtsInput> first)
    : reference_path(reference),
      genome(genome_of(context, paths, reference, std::move(first), open)),
      names(genome.contigs(), name_of(reference.empty() ? paths[0] : reference)),
      files(paths.size()) {
  Cluster& cluster = context.cluster();
  cluster.together([&] {
    if (!cluster.is_root()) return;
    for (std::size_t file = 1; file < paths.size(); ++file) {
      if (InputFile::is_pipe(paths[file]))
        in_file(paths[file], [&] { open.emplace(file, AlignmentReader(HtsInput(paths[file]))); });
    }
    std::vector<Groups> groups(paths.size());
    context.threads().for_each(paths.size(), [&](std::size_t file, std::size_t /*thread*/) {
      in_file(paths[file], [&] {
        const AlignmentReader reader =
            open.contains(file) ? open.at(file) : AlignmentReader(HtsInput(paths[file]));
        files[file] = reader.describe(genome, names);
        groups[file] = reader.read_groups();
        if (files[file].facts.kind == AlignmentFile::cram && reference.empty())
          throw InputError("CRAM can't be read without its reference; name that with --reference");
      });
    });
    std::erase_if(open, [&](const auto& entry) { return !files[entry.first].facts.is_pipe; });
    samples = assign_samples(files, groups, sample);
  });
  cluster.broadcast(files);
  cluster.broadcast(samples);
}
}  // namespace whorl::io
