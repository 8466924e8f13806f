#include "whorl/io/variants/variant_source.hpp"

#include <fmt/format.h>
#include <htslib/bgzf.h>
#include <htslib/tbx.h>
#include <htslib/vcf.h>

#include <filesystem>

#include "whorl/core/text_bytes.hpp"
#include "whorl/core/words.hpp"
#include "whorl/sequence/maf/maf.hpp"

namespace whorl::io {
namespace {
constexpr std::size_t piece_bytes = 1 << 19;
constexpr std::size_t longest_record = std::size_t{1} << 30;
constexpr const char* damaged = "it is damaged or cut short";

/// How many of them are whole records.
std::size_t whole_bytes(std::span<const std::byte> bytes, bool is_binary) {
  if (!is_binary) return as_text(bytes).rfind('\n') + 1;
  std::size_t whole = 0;
  while (bytes.size() - whole >= 8) {
    const auto [shared, own] = from_bytes<std::array<std::uint32_t, 2>>(bytes.subspan(whole));
    const std::size_t size = std::size_t{8} + shared + own;
    if (size > bytes.size() - whole) break;
    whole += size;
  }
  return whole;
}
}  // namespace

VariantSource::VariantSource(HtsInput input, std::size_t threads) : input_(std::move(input)) {
  if (!input_.has_variants() || input_.format.compression > bgzf)
    input_.refuse("VCF or BCF, plain or in gzip");
  BGZF* const opened = bgzf_hopen(input_.stream.get(), "r");
  if (opened == nullptr) throw InputError(damaged);
  std::ignore = input_.stream.release();
  blocks_.reset(opened, bgzf_close);
  const bool is_blocked_file = input_.format.compression == bgzf && !input_.is_pipe;
  if (is_blocked_file && bgzf_check_EOF(opened) == 0) throw InputError(cut_short);
  // The thread that reads keeps up with a few that compute.
  if (is_blocked_file && threads > 3)
    bgzf_mt(opened, static_cast<int>(std::min<std::size_t>(threads / 2, 16)), 64);
  header_.is_binary = input_.format.format == bcf;
  header_.is_binary ? read_binary_header() : read_text_header();
  if (header_.people > maf::max_people)
    throw InputError(fmt::format("it has more than {} samples", grouped(maf::max_people)));
}

void VariantSource::read_text_header() {
  kstring_t room = KS_INITIALIZE;
  const std::unique_ptr<kstring_t, decltype(&ks_free)> owner(&room, ks_free);
  while (bgzf_getline(blocks_.get(), '\n', &room) >= 0) {
    std::string_view line = trimmed(without_mark({room.s, room.l}));
    if (line.find("\r#") != std::string_view::npos)
      throw InputError("its lines end in CR alone, which VCF doesn't allow");
    if (constexpr std::string_view start = "##contig=<"; line.starts_with(start)) {
      line.remove_prefix(line.substr(start.size()).starts_with("ID=")
                             ? start.size() + 3
                             : std::min(line.find(",ID="), line.size() - 4) + 4);
      header_.contigs.emplace_back(line.substr(0, line.find_first_of(",>")));
    } else if (line.starts_with("##FORMAT=<ID=PL,") || line.starts_with("##FORMAT=<ID=GL,")) {
      header_.keys[line[13] == 'P' ? 0 : 1] = 0;
    } else if (line.starts_with("#CHROM")) {
      const auto columns = static_cast<std::size_t>(std::ranges::count(line, '\t')) + 1;
      if (columns < 8)
        throw InputError("its #CHROM line has fewer than 8 columns; VCF has tabs between them");
      header_.people = columns - std::min<std::size_t>(columns, 9);
      return;
    } else if (!line.empty() && !line.starts_with('#')) {
      break;
    }
  }
  throw InputError("its header has no #CHROM line");
}

void VariantSource::read_binary_header() {
  Bytes start;
  if (read_more(start, 9) != 9 || start[3] != std::byte{2}) throw InputError(damaged);
  const auto length = from_bytes<std::uint32_t>(std::span(start).subspan(5));
  Bytes text;
  if (length > longest_record || read_more(text, length) != length) throw InputError(damaged);
  text.push_back({});
  const std::shared_ptr<bcf_hdr_t> parsed(bcf_hdr_init("r"), bcf_hdr_destroy);
  if (parsed == nullptr || bcf_hdr_parse(parsed.get(), reinterpret_cast<char*>(text.data())) != 0)
    throw InputError("its header is damaged");
  header_.people = bcf_hdr_nsamples(parsed);
  for (int contig = 0; contig < parsed->n[BCF_DT_CTG]; ++contig) {
    const char* const name = bcf_hdr_id2name(parsed.get(), contig);
    header_.contigs.emplace_back(name != nullptr ? name : fmt::format("<unused {}>", contig));
  }
  header_.keys = {bcf_hdr_id2int(parsed.get(), BCF_DT_ID, "PL"),
                  bcf_hdr_id2int(parsed.get(), BCF_DT_ID, "GL")};
}

void VariantSource::narrow_to(std::span<const call::Stretch> stretches, const ContigNames& names) {
  using namespace std::chrono_literals;
  const std::string path = input_.index_path({".csi", ".tbi"});
  if (path.empty() || input_.format.compression != bgzf ||
      !path.starts_with(std::filesystem::absolute(input_.path).native()) ||
      std::filesystem::last_write_time(path) + 2s < std::filesystem::last_write_time(input_.path))
    return;
  std::shared_ptr<tbx_t> tabix;
  std::shared_ptr<hts_idx_t> index;
  if (header_.is_binary) {
    index.reset(hts_idx_load3("-", path.c_str(), HTS_FMT_CSI, HTS_IDX_SILENT_FAIL),
                hts_idx_destroy);
  } else if (tbx_t* const loaded = tbx_index_load3("-", path.c_str(), HTS_IDX_SILENT_FAIL)) {
    tabix.reset(loaded, tbx_destroy);
    index = {tabix, loaded->idx};
  }
  if (index == nullptr) return;
  std::uint64_t first = UINT64_MAX;
  std::uint64_t last = 0;
  for (const auto& [contig, bases] : stretches) {
    const int number =
        tabix ? tbx_name2id(tabix.get(), names.all()[contig].c_str()) : static_cast<int>(contig);
    const std::shared_ptr<hts_itr_t> query(
        number < 0
            ? nullptr
            : hts_itr_query(index.get(), number, static_cast<hts_pos_t>(bases.begin),
                            static_cast<hts_pos_t>(std::min<std::size_t>(bases.end, UINT32_MAX)),
                            nullptr),
        hts_itr_destroy);
    if (query == nullptr || query->n_off == 0) continue;
    first = std::min(first, query->off[0].u);
    last = std::max(last, query->off[query->n_off - 1].v);
  }
  stop_ = static_cast<std::int64_t>(last);
  if (first < last && bgzf_seek(blocks_.get(), static_cast<std::int64_t>(first), SEEK_SET) != 0)
    throw InputError(damaged);
}

std::size_t VariantSource::read_more(Bytes& bytes, std::size_t count) {
  const std::size_t before = bytes.size();
  // In steps, so that a false length takes no memory.
  while (bytes.size() < before + count) {
    const std::size_t done = bytes.size();
    bytes.resize(std::min(before + count, done + piece_bytes));
    const ssize_t got = bgzf_read(blocks_.get(), &bytes[done], bytes.size() - done);
    if (got < 0) throw InputError(damaged);
    bytes.resize(done + got);
    if (got == 0) break;
  }
  return bytes.size() - before;
}

std::optional<Bytes> VariantSource::next() {
  if (bgzf_tell(blocks_) >= stop_) return std::nullopt;
  Bytes piece;
  piece.reserve(rest_.size() + piece_bytes);
  piece.assign(rest_.begin(), rest_.end());
  rest_.clear();
  while (read_more(piece, piece.size() > piece_bytes ? piece.size() : piece_bytes) > 0) {
    if (const std::size_t whole = whole_bytes(piece, header_.is_binary); whole > 0) {
      rest_.assign(piece.begin() + static_cast<std::ptrdiff_t>(whole), piece.end());
      piece.resize(whole);
      return piece;
    }
    if (piece.size() > longest_record) throw InputError("a record is longer than 1 GiB");
  }
  if (input_.format.compression == bgzf && blocks_->no_eof_block) throw InputError(cut_short);
  if (piece.empty()) return std::nullopt;
  if (header_.is_binary) throw InputError(damaged);
  return piece;
}

double VariantSource::share_read() const {
  return input_.size == 0
             ? 0
             : static_cast<double>(bgzf_tell(blocks_) >> 16) / static_cast<double>(input_.size);
}
}  // namespace whorl::io
