#include "whorl/io/query/tables.hpp"

#include <fmt/format.h>
#include <fnmatch.h>
#include <glob.h>

#include <filesystem>
#include <set>

#include "whorl/core/scratch_file.hpp"
#include "whorl/core/text_bytes.hpp"
#include "whorl/io/variants/hts_input.hpp"
#include "whorl/runtime/blocks.hpp"
#include "whorl/runtime/fingerprint.hpp"
#include "whorl/storage/objects.hpp"

namespace whorl::io {
namespace {
/// What must match below the folders that the ** at that place stands for.
std::string after_folders(const std::string& pattern, std::size_t at) {
  return pattern.substr(pattern[at + 2] == '/' ? at + 3 : at + 1);
}

/// A folder's name of ** stands for any number of folders.
void add_matches(const std::string& pattern, std::set<std::string>& paths) {
  if (const std::size_t at = pattern.find("**"); at != std::string::npos) {
    const std::string after = after_folders(pattern, at);
    std::string above = pattern.substr(0, at);
    if (!above.empty() && !above.ends_with('/'))
      throw InputError(pattern + ": ** must stand for a whole folder's name");
    for (std::set<std::string> deeper{above}; !deeper.empty(); add_matches(above += "*/", deeper)) {
      add_matches(above + after, paths);
      deeper.clear();
    }
    return;
  }
  glob_t found{};
  const std::unique_ptr<glob_t, decltype(&globfree)> owner(&found, globfree);
  if (glob(pattern.c_str(), GLOB_NOSORT | GLOB_TILDE, nullptr, &found) == 0)
    paths.insert(found.gl_pathv, found.gl_pathv + found.gl_pathc);
}

bool is_like(const std::string& pattern, const std::string& name) {
  const std::size_t at = pattern.find("**");
  if (at == std::string::npos)
    return fnmatch(pattern.c_str(), name.c_str(), FNM_PATHNAME | FNM_PERIOD) == 0;
  const std::string after = after_folders(pattern, at);
  std::string above = pattern.substr(0, at);
  for (auto depth = std::ranges::count(name, '/'); depth >= 0; --depth, above += "*/") {
    if (is_like(above + after, name)) return true;
  }
  return false;
}

void add_objects(const std::string& pattern, std::set<std::string>& urls) {
  const std::string folder =
      pattern.substr(0, pattern.rfind('/', pattern.find_first_of("*?[")) + 1);
  for (const std::string& name : object_stores().list(folder)) {
    if (is_like(pattern.substr(folder.size()), name)) urls.insert(folder + name);
  }
}

std::vector<std::string> files_like(const std::string& pattern) {
  std::error_code absent;
  if ((pattern.find_first_of("*?[") == std::string::npos && !pattern.starts_with('~')) ||
      is_a_file(pattern))
    return {pattern};
  std::set<std::string> paths;
  (is_url(pattern) ? add_objects : add_matches)(pattern, paths);
  std::erase_if(
      paths, [&](const std::string& path) { return std::filesystem::is_directory(path, absent); });
  if (paths.empty()) throw InputError(pattern + ": no file matches it");
  return {paths.begin(), paths.end()};
}
}  // namespace

sql::TablePointer TableOpener::open(const std::string& pattern) {
  requests_.push_back(pattern);
  tables_ += fmt::format("table {};", std::ranges::find(requests_, pattern) - requests_.begin());
  if (opened_.contains(pattern)) return opened_.at(pattern);
  Cluster& cluster = context_.cluster();
  std::vector<std::string> paths;
  cluster.together([&] { paths = files_like(pattern); });
  cluster.broadcast(paths);
  if (paths[0] != pattern) tables_ += as_text(to_bytes(paths));
  std::vector<sql::TablePointer> parts;
  std::vector<LocalFile> texts;
  for (const std::string& path : paths) {
    files_.push_back(path);
    in_file(path, [&] {
      const LocalFile file = local_files_.emplace_back(local(path));
      if (!parts.emplace_back(open_binary(file)))
        cluster.together([&] { texts.push_back(as_plain_text(file)); });
    });
    context_.stop_if_asked();
  }
  const auto typed = text_tables(context_, texts, layout_);
  for (auto next = typed.begin(); sql::TablePointer& part : parts) part = part ? part : *next++;
  return opened_[pattern] =
             paths[0] == pattern ? parts[0] : sql::concatenate(pattern, std::move(parts));
}

std::string TableOpener::checksum() const {
  constexpr std::size_t block_bytes = 1 << 15;
  Hasher hasher;
  hasher.add(bytes_of_text(tables_));
  for (const LocalFile& file : local_files_) {
    const Blocks blocks = Blocks::share(context_.cluster(), file.bytes.end, block_bytes);
    std::optional<InputFile> input;
    context_.cluster().together([&] { input.emplace(file.path); });
    hasher.add(to_bytes(fingerprint(context_, blocks.size(), [&](std::size_t block) {
      thread_local std::vector<char> bytes(block_bytes);
      return std::as_bytes(std::span(bytes).first(input->read(blocks[block].items.begin, bytes)));
    })));
  }
  return fmt::format("{:016x}", hasher.value());
}

// Only the root can read a pipe, and passes it on.
LocalFile TableOpener::local(const std::string& path) {
  Cluster& cluster = context_.cluster();
  bool is_pipe = InputFile::is_pipe(path);
  cluster.broadcast(is_pipe);
  std::optional<InputFile> file;
  cluster.together([&] {
    if (!is_pipe || cluster.is_root())
      file.emplace(path, [&] { return context_.is_asked_to_stop(); });
    if (is_pipe) copies_.push_back(make_scratch_file());
  });
  const std::size_t size = file ? file->size() : 0;
  if (!is_pipe && cluster.allreduce(size, Min{}) != cluster.allreduce(size, Max{}))
    throw InputError("the ranks find different files under this name, but must share one");
  if (!is_pipe) return {path, path, {0, size}};
  LocalFile copy{name_of(path), path_of_descriptor(copies_.back().get())};
  for (std::string piece(std::size_t{1} << 20, '\0'); !piece.empty();
       copy.bytes.end += piece.size()) {
    cluster.together([&] {
      if (file) piece.resize(file->read(copy.bytes.end, piece));
    });
    cluster.broadcast(piece);
    cluster.together([&] { write_scratch(copies_.back(), std::as_bytes(std::span(piece))); });
  }
  context_.stop_if_asked();
  return copy;
}

LocalFile TableOpener::copied(const LocalFile& file, const ByteStream& bytes,
                              const Descriptor& scratch) const {
  const auto start = static_cast<std::size_t>(lseek(scratch.get(), 0, SEEK_CUR));
  LocalFile copy{file.name, path_of_descriptor(scratch.get()), {start, start}};
  std::vector<char> piece(std::size_t{1} << 18);
  for (std::size_t count = 0; !context_.is_asked_to_stop() && (count = bytes(piece)) > 0;
       copy.bytes.end += count) {
    write_scratch(scratch, std::as_bytes(std::span(piece).first(count)));
    context_.report({"unpacking", "bytes", static_cast<double>(copy.bytes.size())});
  }
  return copy;
}

sql::TablePointer TableOpener::open_binary(const LocalFile& file) {
  sql::TablePointer table;
  std::optional<LocalFile> records;
  context_.cluster().together([&] {
    const InputFile input(file.path);
    if (input.signature().empty()) throw InputError("no rows: the file is empty");
    FileFormat format = format_of_signature(input.signature());
    const auto named = format_of_name(file.name);
    if (named && format.is_text()) format = *named;
    if (format.format == Format::parquet) table = parquet_table(file);
    if (format.format == Format::ipc) table = ipc_table(file, context_);
    if (format.format == Format::npy) table = npy_table(file);
    if (table || named || !annotation_columns(file.name).empty()) return;
    const HtsInput probe(file.path);
    if (probe.format.format == cram)
      throw InputError("CRAM is not supported as a table; samtools view -b turns it into BAM");
    if (!probe.has_variants() && !probe.has_alignments()) return;
    const bool can_seek =
        probe.format.compression == no_compression || probe.format.compression == bgzf;
    records =
        can_seek ? file
                 : copied(file, decoded_text(input, ""), copies_.emplace_back(make_scratch_file()));
  });
  return records ? hts_table(context_, *records) : table;
}

LocalFile TableOpener::as_plain_text(const LocalFile& file) {
  const InputFile input(file.path);
  if (layout_.encoding.empty() &&
      format_of_signature(input.signature()).compression == Compression::none)
    return file;
  if (!texts_.is_open()) texts_ = make_scratch_file();
  return copied(file, decoded_text(input, layout_.encoding), texts_);
}
}  // namespace whorl::io
