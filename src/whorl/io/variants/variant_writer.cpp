#include "whorl/io/variants/variant_writer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <htslib/tbx.h>

#include <cmath>

#include "whorl/core/text_bytes.hpp"
#include "whorl/core/version.hpp"
#include "whorl/core/words.hpp"

namespace whorl::io {
namespace {
constexpr int compression = 6;

std::string header_of(const call::Options& options, const sequence::Records& contigs,
                      std::span<const std::string> samples) {
  std::string text = fmt::format(
      "##fileformat=VCFv4.2\n##FILTER=<ID=PASS,Description=\"All filters passed\">\n"
      "##FILTER=<ID=LowQual,Description=\"QUAL is below {}\">\n"
      "##FILTER=<ID=StrandBias,Description=\"FS is above {}\">\n##source=whorl {}\n",
      options.min_quality, call::max_strand_bias, version());
  for (std::size_t contig = 0; contig < contigs.records(); ++contig) {
    const std::string_view name = contigs.id(contig);
    if (name.empty() || name.find_first_of(",<>\"") != std::string_view::npos ||
        name.starts_with('#') || contigs.range_of(contig).size() > INT32_MAX)
      throw InputError(
          fmt::format("VCF can't hold the contig {}, for its name or its length", shown(name)));
    text += fmt::format("##contig=<ID={},length={}>\n", name, contigs.range_of(contig).size());
  }
  const auto declare = [&](const char* kind, const char* id, const char* number, const char* type,
                           const char* meaning) {
    text += fmt::format("##{}=<ID={},Number={},Type={},Description=\"{}\">\n", kind, id, number,
                        type, meaning);
  };
  declare("INFO", "INDEL", "0", "Flag", "An insertion or a deletion");
  declare("INFO", "DB", "0", "Flag", "An allele is among the known sites");
  declare("INFO", "AC", "A", "Integer", "Copies of each other allele in the genotypes");
  declare("INFO", "AN", "1", "Integer", "Alleles in the genotypes");
  declare("INFO", "DP", "1", "Integer", "Reads of all samples");
  declare("INFO", "MQ", "1", "Float", "Root mean square of the mapping qualities");
  declare("INFO", "FS", "1", "Float",
          "Phred-scaled P of a G-test for strand bias, if the odds differ tenfold");
  declare("INFO", "END", "1", "Integer", "The last base of a reference block");
  declare("FORMAT", "GT", "1", "String", "Genotype");
  declare("FORMAT", "AD", "R", "Integer", "Reads of each allele");
  declare("FORMAT", "DP", "1", "Integer",
          "Reads, with overlapping mates as one; in a block, the fewest");
  declare("FORMAT", "GQ", "1", "Integer", "Phred-scaled chance that the genotype is wrong");
  declare("FORMAT", "PL", "G", "Integer", "Phred-scaled likelihood of each genotype");
  return text + fmt::format("#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t{}\n",
                            fmt::join(samples, "\t"));
}

std::string info_of(const call::Variant& variant, int ploidy) {
  std::vector<std::size_t> copies(variant.alleles.size());
  std::size_t called = 0;
  std::int64_t depth = 0;
  for (const call::Variant::Sample& sample : variant.samples) {
    depth += sample.depth;
    for (int side = 0; side < ploidy && sample.genotype[side] >= 0; ++side, ++called)
      ++copies[sample.genotype[side]];
  }
  return fmt::format("{}{}AC={};AN={};DP={};MQ={:g};FS={:g}", variant.is_indel() ? "INDEL;" : "",
                     variant.is_known ? "DB;" : "", fmt::join(std::span(copies).subspan(1), ","),
                     called, depth, std::round(10 * variant.mapping_quality) / 10,
                     std::round(10 * variant.strand_bias) / 10);
}

void add_numbers(char before, std::span<const std::int64_t> numbers, std::string& text) {
  for (const std::int64_t number : numbers) {
    const fmt::format_int digits(number);
    (text += std::exchange(before, ',')).append(digits.data(), digits.size());
  }
}

/// What tabix needs to know of a VCF.
Bytes notes_for_tabix(const sequence::Records& contigs) {
  std::string names;
  for (std::size_t contig = 0; contig < contigs.records(); ++contig)
    names.append(contigs.id(contig)) += '\0';
  ByteWriter writer;
  writer.write(tbx_conf_vcf);
  writer.write(static_cast<std::uint32_t>(names.size()));
  writer.append(bytes_of_text(names));
  return writer.take();
}
}  // namespace

VariantWriter::VariantWriter(const CallJob& job, const sequence::Records& contigs,
                             std::span<const std::string> samples, std::size_t threads,
                             OutputFile& output, OutputFile* index)
    : job_(job),
      contigs_(contigs),
      header_(header_of(job.options, contigs, samples)),
      parsed_(threads),
      output_(output),
      index_(index),
      blocks_(output) {
  hts_set_log_level(HTS_LOG_OFF);
}

void VariantWriter::add_line(std::size_t contig, const call::Variant& variant,
                             std::string& text) const {
  const auto out = std::back_inserter(text);
  fmt::format_to(out, "{}\t{}\t.\t{}\t", contigs_.id(contig), variant.bases.begin + 1,
                 variant.alleles[0]);
  if (variant.is_block()) {
    fmt::format_to(out, ".\t.\t.\tEND={}\tGT:DP:GQ", variant.bases.end);
  } else {
    fmt::format_to(out, "{}\t{:g}\t{}\t{}\tGT:AD:DP:GQ:PL",
                   fmt::join(std::span(variant.alleles).subspan(1), ","),
                   std::floor(100 * variant.quality) / 100,
                   variant.passes()      ? "PASS"
                   : !variant.is_biased  ? "LowQual"
                   : variant.is_doubtful ? "LowQual;StrandBias"
                                         : "StrandBias",
                   info_of(variant, job_.options.ploidy));
  }
  for (std::size_t at = 0; at < variant.samples.size(); ++at) {
    const call::Variant::Sample& sample = variant.samples[at];
    for (int side = 0; side < job_.options.ploidy; ++side)
      (text += side == 0 ? '\t' : '/') +=
          sample.genotype[side] < 0 ? "." : std::to_string(sample.genotype[side]);
    const auto own = [&](std::span<const std::int64_t> all) {
      const std::size_t each = all.size() / variant.samples.size();
      return all.subspan(at * each, each);
    };
    add_numbers(':', own(variant.allele_depths), text);
    add_numbers(':', {&sample.depth, 1}, text);
    add_numbers(':', std::array<std::int64_t, 1>{sample.quality}, text);
    add_numbers(':', own(variant.costs), text);
  }
  text += '\n';
}

bcf_hdr_t* VariantWriter::parsed_header(std::size_t thread) {
  std::shared_ptr<bcf_hdr_t>& parsed = parsed_[thread];
  if (parsed == nullptr) {
    parsed.reset(bcf_hdr_init("r"), bcf_hdr_destroy);
    if (std::string text = header_;
        parsed == nullptr || bcf_hdr_parse(parsed.get(), text.data()) != 0)
      throw Error("the header can't be written as BCF");
  }
  return parsed.get();
}

void VariantWriter::make_binary(std::string& text, std::size_t start, std::size_t thread) {
  // htslib wants room after a line, and may move it to get that.
  kstring_t copy = KS_INITIALIZE;
  const std::unique_ptr<kstring_t, decltype(&ks_free)> owner(&copy, ks_free);
  const std::shared_ptr<bcf1_t> record(bcf_init(), bcf_destroy);
  if (record == nullptr || kputsn(&text[start], text.size() - start - 1, &copy) < 0 ||
      vcf_parse(&copy, parsed_header(thread), record.get()) != 0)
    throw Error("a record can't be written as BCF");
  const auto word = [](auto number) { return static_cast<std::uint32_t>(number); };
  const std::array head{word(record->shared.l + 24),
                        word(record->indiv.l),
                        word(record->rid),
                        word(record->pos),
                        word(record->rlen),
                        std::bit_cast<std::uint32_t>(record->qual),
                        word(record->n_allele) << 16 | word(record->n_info),
                        word(record->n_fmt) << 24 | word(record->n_sample)};
  text.resize(start);
  text.append(reinterpret_cast<const char*>(head.data()), sizeof head)
      .append(record->shared.s, record->shared.l)
      .append(record->indiv.s, record->indiv.l);
}

Bytes VariantWriter::encode(std::size_t contig, std::span<const call::Variant> variants,
                            std::size_t thread) {
  std::string text;
  std::vector<BgzfWriter::Record> records;
  for (const call::Variant& variant : variants) {
    const std::size_t start = text.size();
    add_line(contig, variant, text);
    if (job_.format == VariantFormat::bcf) make_binary(text, start, thread);
    records.push_back({static_cast<std::int32_t>(contig), true,
                       static_cast<std::int64_t>(variant.bases.begin),
                       static_cast<std::int64_t>(variant.bases.end), text.size() - start});
  }
  if (job_.format == VariantFormat::vcf)
    return {bytes_of_text(text).begin(), bytes_of_text(text).end()};
  ByteWriter writer;
  writer.write(records);
  writer.write(bgzf_blocks(bytes_of_text(text), compression));
  return writer.take();
}

void VariantWriter::begin() {
  if (std::exchange(has_begun_, true)) return;
  if (job_.format == VariantFormat::vcf) {
    output_.write(header_);
    return;
  }
  const bool is_binary = job_.format == VariantFormat::bcf;
  ByteWriter writer;
  if (is_binary) {
    writer.write(std::array{'B', 'C', 'F', '\2', '\2'});
    writer.write(static_cast<std::uint32_t>(header_.size() + 1));
  }
  writer.append(std::as_bytes(std::span(header_.c_str(), header_.size() + (is_binary ? 1 : 0))));
  blocks_.write(bgzf_blocks(writer.take(), compression));
  if (index_ != nullptr)
    blocks_.begin_index(*index_, contigs_.records(),
                        index_->path().ends_with(".csi") ? HTS_FMT_CSI : HTS_FMT_TBI,
                        is_binary ? Bytes() : notes_for_tabix(contigs_));
}

void VariantWriter::write(std::span<const std::byte> encoded) {
  begin();
  if (job_.format == VariantFormat::vcf) {
    output_.write(as_text(encoded));
    return;
  }
  ByteReader reader(encoded);
  const auto records = reader.read<std::vector<BgzfWriter::Record>>();
  blocks_.write(reader.read<Bytes>(), records);
}

void VariantWriter::finish() {
  begin();
  if (job_.format != VariantFormat::vcf) blocks_.finish();
}
}  // namespace whorl::io
