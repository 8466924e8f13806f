#include "whorl/io/variants/alignment_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <htslib/bgzf.h>
#include <htslib/cram.h>

#include "whorl/core/descriptor.hpp"
#include "whorl/core/words.hpp"
#include "whorl/storage/objects.hpp"

namespace whorl::io {
namespace {
using call::PackedRead;
constexpr const char* how_to_sort =
    "it needs sorting by position, as by samtools sort or whorl align --sort";

std::string tag_of(sam_hdr_t* header, const char* type, int line, const char* key) {
  kstring_t value = KS_INITIALIZE;
  const std::unique_ptr<kstring_t, decltype(&ks_free)> owner(&value, ks_free);
  return sam_hdr_find_tag_pos(header, type, line, key, &value) == 0 ? ks_c_str(&value) : "";
}
}  // namespace

int AlignmentFile::number_of(std::size_t contig) const {
  if (!from_genome.empty()) return from_genome[contig];
  return std::cmp_less(contig, facts.contigs) ? static_cast<int>(contig) : -1;
}

void AlignmentFile::write(ByteWriter& writer) const {
  writer.write(std::vector{path, index_path});
  writer.write(facts);
  writer.write(std::vector{to_genome, from_genome});
  writer.write(samples);
  writer.write(sample_of_group);
}

AlignmentFile AlignmentFile::read(ByteReader& reader) {
  const auto paths = reader.read<std::vector<std::string>>();
  const auto known = reader.read<decltype(facts)>();
  const auto numbers = reader.read<std::vector<std::vector<int>>>();
  return {paths[0],
          paths[1],
          known,
          numbers[0],
          numbers[1],
          reader.read<decltype(samples)>(),
          reader.read<decltype(sample_of_group)>()};
}

void pack_record(const bam1_t& record, PackedRead head, const call::Genome& genome,
                 List<std::byte>& packed) {
  const bam1_core_t& core = record.core;
  const auto has = [&](int flags) { return (core.flag & flags) != 0; };
  if (!is_readable(record)) return;
  head.position = static_cast<std::uint32_t>(core.pos);
  head.mapping_quality = core.qual;
  head.flags = (has(BAM_FREVERSE) ? PackedRead::reverse : 0) |
               (has(BAM_FSUPPLEMENTARY) ? PackedRead::part : 0);
  head.flags |= has(BAM_FDUP) ? PackedRead::duplicate : 0;
  if (has(BAM_FPAIRED))
    head.flags |= (has(BAM_FREAD2) ? PackedRead::second_mate : PackedRead::first_mate) |
                  (has(BAM_FPROPER_PAIR) ? 0 : PackedRead::improper);
  call::pack(head,
             {{bam_get_qname(&record), core.l_qname - core.l_extranul - std::size_t{1}},
              {reinterpret_cast<const call::Operation*>(bam_get_cigar(&record)), core.n_cigar},
              bam_get_seq(&record),
              {bam_get_qual(&record), static_cast<std::size_t>(core.l_qseq)}},
             genome, packed);
}

AlignmentReader::AlignmentReader(HtsInput input) {
  if (!input.has_alignments() || input.format.compression > custom)
    input.refuse("BAM, CRAM or SAM");
  auto& facts = described_.facts;
  facts = {input.format.format == cram ? AlignmentFile::cram
           : input.format.format == bam && input.format.compression == bgzf
               ? AlignmentFile::blocked_bam
               : AlignmentFile::other,
           input.is_pipe, input.size};
  described_.path = input.path;
  if (facts.kind != AlignmentFile::other)
    described_.index_path = facts.kind == AlignmentFile::cram ? input.index_path({".crai"})
                                                              : input.index_path({".csi", ".bai"});
  htsFile* const opened = hts_hopen(input.stream.get(), "-", "r");
  if (opened == nullptr) throw InputError("its header is damaged or cut short");
  std::ignore = input.stream.release();
  file_.reset(opened, hts_close);
  if (!facts.is_pipe && hts_check_EOF(opened) == 0) throw InputError(cut_short);
  header_.reset(sam_hdr_read(opened), sam_hdr_destroy);
  if (header_ == nullptr || sam_hdr_count_lines(header_.get(), "RG") < 0)
    throw InputError("its header is damaged or cut short");
  facts.contigs = sam_hdr_nref(header_.get());
  if (facts.contigs == 0)
    throw InputError("its header lists no contig, so its reads are not aligned");
  if (tag_of(header_.get(), "HD", 0, "SO") == "queryname")
    throw InputError(fmt::format("it is sorted by name; {}", how_to_sort));
}

AlignmentReader::AlignmentReader(const AlignmentFile& file, std::uint64_t offset) {
  described_.facts = file.facts;
  BGZF* const opened = bgzf_dopen(open_to_read(file.path).release(), "r");
  if (opened == nullptr) throw InputError("cannot open it: " + system_error_text());
  blocks_.reset(opened, bgzf_close);
  if (bgzf_seek(opened, static_cast<std::int64_t>(offset), SEEK_SET) != 0)
    throw InputError("cannot read it: " + system_error_text());
}

sequence::Records AlignmentReader::contigs() const {
  const auto builder = std::make_shared<sequence::IndexBuilder>(Memory());
  for (int contig = 0; contig < described_.facts.contigs; ++contig) {
    const std::int64_t length = sam_hdr_tid2len(header_.get(), contig);
    if (length > INT32_MAX ||
        !builder->add(builder->letters() + length, sam_hdr_tid2name(header_.get(), contig)))
      throw InputError(fmt::format("the contig {} has {} bases",
                                   shown(sam_hdr_tid2name(header_.get(), contig)), length));
  }
  return {builder->index(), builder};
}

AlignmentFile AlignmentReader::describe(const call::Genome& genome,
                                        const ContigNames& names) const {
  AlignmentFile file = described_;
  bool is_in_order = true;
  for (int own = 0; own < file.facts.contigs; ++own) {
    const char* const name = sam_hdr_tid2name(header_.get(), own);
    const auto contig = names.find(name);
    if (!contig) names.refuse(name);
    if (const std::size_t length = sam_hdr_tid2len(header_.get(), own);
        length != genome.length(*contig))
      throw InputError(fmt::format(
          "the contig {} has {} bases here, and {} in {}, so the reads were aligned to another "
          "reference",
          shown(name), grouped(length), grouped(genome.length(*contig)), names.where()));
    file.to_genome.push_back(static_cast<int>(*contig));
    is_in_order = is_in_order && file.to_genome.back() == own;
  }
  if (is_in_order) {
    file.to_genome = std::vector<int>();
    return file;
  }
  file.from_genome.assign(genome.contigs().records(), -1);
  for (int own = 0; own < file.facts.contigs; ++own) file.from_genome[file.to_genome[own]] = own;
  return file;
}

std::vector<std::pair<std::string, std::string>> AlignmentReader::read_groups() const {
  std::vector<std::pair<std::string, std::string>> groups(sam_hdr_count_lines(header_.get(), "RG"));
  for (int line = 0; line < std::ssize(groups); ++line)
    groups[line] = {tag_of(header_.get(), "RG", line, "ID"),
                    tag_of(header_.get(), "RG", line, "SM")};
  return groups;
}

void AlignmentReader::use_reference(const std::string& path) {
  if (described_.facts.kind != AlignmentFile::cram) return;
  if (hts_set_opt(file_.get(), CRAM_OPT_REFERENCE, path.c_str()) != 0 ||
      hts_set_opt(file_.get(), CRAM_OPT_DECODE_MD, 0) != 0)
    throw InputError("its reference could not be loaded: " + system_error_text());
}

void AlignmentReader::use_threads(std::size_t threads) {
  // With threads, htslib would take a cut pipe for a whole one.
  if (threads > 1 && !described_.facts.is_pipe && described_.facts.kind != AlignmentFile::other)
    hts_set_threads(file_.get(), static_cast<int>(std::min<std::size_t>(threads, 16)));
}

bool AlignmentReader::use_index(const std::string& path) {
  index_.reset(sam_index_load3(file_.get(), "-", path.c_str(), HTS_IDX_SILENT_FAIL),
               hts_idx_destroy);
  if (index_ == nullptr || described_.facts.kind == AlignmentFile::cram) return index_ != nullptr;
  // The file's own index knows where its last placed read ends.
  const std::shared_ptr<hts_itr_t> unplaced(sam_itr_queryi(index_.get(), HTS_IDX_NOCOOR, 0, 0),
                                            hts_itr_destroy);
  const std::uint64_t end = unplaced != nullptr ? unplaced->curr_off : 0;
  if (end == 0 || end >> 16 >= described_.facts.bytes) return false;
  const bool fits =
      bgzf_seek(file_->fp.bgzf, static_cast<std::int64_t>(end), SEEK_SET) == 0 && [&] {
        const int status = read_record();
        return status == -1 || (status >= 0 && record_->core.tid < 0);
      }();
  if (!fits) *this = AlignmentReader(HtsInput(described_.path));
  return fits;
}

std::uint64_t AlignmentReader::offset_of(int contig, Range bases) const {
  const std::shared_ptr<hts_itr_t> query(
      sam_itr_queryi(index_.get(), contig, static_cast<hts_pos_t>(bases.begin),
                     static_cast<hts_pos_t>(bases.end)),
      hts_itr_destroy);
  if (query == nullptr) throw InputError("its index is damaged");
  return query->n_off > 0 ? query->off[0].u : 0;
}

void AlignmentReader::narrow_to(int contig, Range bases) {
  query_.reset(sam_itr_queryi(index_.get(), contig, static_cast<hts_pos_t>(bases.begin),
                              static_cast<hts_pos_t>(bases.end)),
               hts_itr_destroy);
  if (query_ == nullptr) throw InputError("its index is damaged");
  last_place_ = {0, -1};
}

std::uint64_t AlignmentReader::offset() const { return bgzf_tell(file_->fp.bgzf); }

int AlignmentReader::read_record() {
  if (blocks_ != nullptr) return bam_read1(blocks_.get(), record_.get());
  return query_ != nullptr ? sam_itr_next(file_.get(), query_.get(), record_.get())
                           : sam_read1(file_.get(), header_.get(), record_.get());
}

std::string AlignmentReader::read_name() const { return shown(bam_get_qname(record_)); }

bool AlignmentReader::next() {
  const bool is_cram = described_.facts.kind == AlignmentFile::cram;
  int status = 0;
  while ((status = read_record()) >= 0 && record_->core.tid < described_.facts.contigs) {
    const std::pair place(static_cast<std::uint32_t>(record_->core.tid), record_->core.pos);
    if (place < std::exchange(last_place_, place) && record_->core.tid >= 0)
      throw InputError(fmt::format("the read {} is out of order; {}", read_name(), how_to_sort));
    if (record_->core.tid >= 0) return true;
    if (blocks_ != nullptr) return false;
  }
  if (status != -1)
    throw InputError(fmt::format("a record is damaged or cut short{}{}",
                                 is_cram ? ", or the file was made with another reference" : "",
                                 query_ != nullptr ? ", or its index is outdated" : ""));
  if (described_.facts.is_pipe &&
      (is_cram ? cram_eof(file_->fp.cram) == 2
               : file_->format.compression == bgzf && file_->fp.bgzf->no_eof_block))
    throw InputError(cut_short);
  return false;
}

call::Stretch AlignmentReader::stretch(const AlignmentFile& file) const {
  const int own = record_->core.tid;
  return {static_cast<std::size_t>(file.to_genome.empty() ? own : file.to_genome[own]),
          {static_cast<std::size_t>(std::max<std::int64_t>(record_->core.pos, 0)),
           static_cast<std::size_t>(bam_endpos(record_.get()))}};
}

std::uint32_t AlignmentReader::sample(const AlignmentFile& file) const {
  if (file.samples.size() == 1) return file.samples.front();
  const std::uint8_t* const tag = bam_aux_get(record_.get(), "RG");
  const char* const group = tag != nullptr ? bam_aux2Z(tag) : nullptr;
  const auto found = file.sample_of_group.find(group != nullptr ? group : "");
  if (found == file.sample_of_group.end())
    throw InputError(fmt::format(
        "it has several samples, and the read {} is in none of their read groups", read_name()));
  return found->second;
}

void AlignmentReader::pack(const AlignmentFile& file, const call::Genome& genome,
                           List<std::byte>& packed) const {
  if (!is_readable(*record_)) return;
  const int own = record_->core.tid;
  const PackedRead head{
      .sample = sample(file),
      .contig = static_cast<std::uint32_t>(file.to_genome.empty() ? own : file.to_genome[own])};
  try {
    pack_record(*record_, head, genome, packed);
  } catch (const InputError& error) {
    throw InputError(fmt::format("the read {}: {}", read_name(), error.what()));
  }
}
}  // namespace whorl::io
