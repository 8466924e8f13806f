#include "whorl/io/variants/hts_input.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <filesystem>

#include "whorl/core/hash.hpp"
#include "whorl/io/read/input_file.hpp"
#include "whorl/storage/objects.hpp"

namespace whorl::io {
HtsInput::HtsInput(std::string given_path)
    : path(std::move(given_path)), is_pipe(InputFile::is_pipe(path)) {
  hts_set_log_level(HTS_LOG_OFF);
  Descriptor file = open_to_read(path);
  struct stat status{};
  if (fstat(file.get(), &status) != 0) throw InputError("cannot open it: " + system_error_text());
  if (S_ISDIR(status.st_mode)) throw InputError("it is a folder");
  size = is_pipe ? 0 : status.st_size;
  stream.reset(hdopen(file.get(), "r"));
  if (stream == nullptr) throw std::bad_alloc();
  std::ignore = file.release();
  if (hts_detect_format(stream.get(), &format) != 0)
    throw InputError("cannot read it: " + system_error_text());
  // htslib knows VCF only by its first line, which an editor or grep may have changed.
  std::string start(9, '\0');
  if (hpeek(stream.get(), start.data(), start.size()) > 0 && !has_variants()) {
    const std::string_view text = without_mark(start);
    if (text.starts_with("##") || text.starts_with("#CHROM")) format = {variant_data, vcf};
  }
}

void HtsInput::refuse(std::string_view wanted) const {
  if (format.format == empty_format) throw InputError("it is empty");
  const bool has_reads = format.format == fastq_format || format.format == fasta_format;
  const std::unique_ptr<char, decltype(&free)> kind(hts_format_description(&format), free);
  throw InputError(fmt::format(
      "it is not {}, but {}{}", wanted, kind.get(),
      has_reads ? "; call takes the reference first, and unaligned reads after --reads" : ""));
}

std::string HtsInput::index_path(std::initializer_list<const char*> endings) const {
  namespace files = std::filesystem;
  for (const char* const ending : endings) {
    for (const files::path& name :
         {files::path(path + ending), files::path(path).replace_extension(ending)}) {
      if (std::error_code absent; !is_pipe && files::is_regular_file(name, absent))
        return files::absolute(name);
    }
  }
  return "";
}

std::uint64_t sum_of_ends(const std::string& path) {
  if (InputFile::is_pipe(path)) return 0;
  const InputFile file(path);
  std::string piece(std::min<std::size_t>(file.size(), 1 << 20), '\0');
  Hasher hasher;
  hasher.add(to_bytes(file.size()));
  for (const std::size_t offset : {std::size_t{0}, file.size() - piece.size()})
    hasher.add(std::as_bytes(std::span(piece).first(file.read(offset, piece))));
  return hasher.value();
}
}  // namespace whorl::io
