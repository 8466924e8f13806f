#include "whorl/io/hits/writer.hpp"

#include <filesystem>

#include "whorl/io/hits/text_writer.hpp"

namespace whorl::io {
namespace {
using Layout = HitFormat::Layout;

class TabularWriter final : public HitTextWriter {
 public:
  TabularWriter(Context& context, OutputFile& file, HitFormat format, const SearchJob& job)
      : HitTextWriter(context, file), format_(std::move(format)), job_(job) {}

  void write(const search::QueryHits& found) override {
    if (format_.layout == Layout::commented) add_comments(found);
    const char separator = format_.layout == Layout::commas ? ',' : '\t';
    for_each_row(job_.searched, found, [&](const HitRow& row) {
      for (const HitField& field : format_.fields) {
        std::visit([&](const auto& get) { add_cell(get, row); }, field.get);
        text().push_back(&field == &format_.fields.back() ? '\n' : separator);
      }
      flush_if_full();
    });
    flush_if_full();
  }

 private:
  void add_cell(HitField::Whole get, const HitRow& row) {
    const fmt::format_int digits(get(row));
    text().append(std::span(digits.data(), digits.size()));
  }
  void add_cell(HitField::Real get, const HitRow& row) { text().append(get.text(get.value(row))); }
  void add_cell(HitField::Text get, const HitRow& row) {
    if (format_.layout == Layout::commas) return append_cell(text(), get(row), ',');
    text().append(get(row));
  }

  void add_comments(const search::QueryHits& found) {
    add("# {}\n# Query: {}\n# Database: {}\n", program(job_),
        job_.searched.queries.title(found.query), job_.database_name);
    for (std::size_t index = 0; index < format_.fields.size() && !found.hits.empty(); ++index) {
      add("{}{}{}", index == 0 ? "# Fields: " : "", format_.fields[index].heading,
          index + 1 < format_.fields.size() ? ", " : "\n");
    }
    add("# {} hits found\n", found.hits.size());
  }
  void add_ending() override {
    if (format_.layout == Layout::commented)
      add("# BLAST processed {} queries\n", job_.searched.queries.records());
  }

  HitFormat format_;
  const SearchJob& job_;
};

class TypedWriter final : public HitWriter {
 public:
  TypedWriter(Context& context, OutputFile& file, const HitFormat& format, const SearchJob& job)
      : searched_(job.searched), table_(format.fields), writer_(context, file, table_.columns()) {}

  void write(const search::QueryHits& found) override {
    for_each_row(searched_, found, [&](const HitRow& row) {
      table_.add(row);
      if (table_.rows() < 4096) return;
      writer_.append(table_.columns());
      table_.clear();
    });
  }
  void finish() override { writer_.finish(table_.columns()); }

 private:
  const Searched& searched_;
  HitTable table_;
  TableWriter writer_;
};
}  // namespace

HitFormat::HitFormat(std::string_view outfmt, const std::string& path) {
  outfmt = trimmed(outfmt);
  const std::string_view number = outfmt.substr(0, outfmt.find_first_of(" \t\n"));
  const FileFormat named = format_of_name(path).value_or(FileFormat{});
  const std::string ending = ascii_lower(std::filesystem::path(path).extension().string());
  if (number.empty() && (ending == ".xml" || ending == ".json" || ending == ".sam")) {
    throw UsageError(fmt::format(
        "hits can't be written as {}; name another kind of file, or give --outfmt", ending));
  }
  if (number == "0") {
    layout = Layout::pairwise;
  } else if (number == "7") {
    layout = Layout::commented;
  } else if (number == "10" || (number.empty() && named.format == Format::csv)) {
    layout = Layout::commas;
  } else if (number != "6" && !number.empty()) {
    throw UsageError(fmt::format(
        "the output format {} is not supported; there are 0, 6, 7 and 10, as in \"6 std qlen\"",
        shown(number)));
  }
  if (layout == Layout::pairwise && outfmt != number)
    throw UsageError("the output format 0 takes no columns");
  fields = hit_fields(outfmt.substr(number.size()));
  if (named.is_text()) return;
  if (layout != Layout::tabs)
    throw UsageError(
        fmt::format("the output format {} is text, which {} can't hold", number, path));
  check_table_path(path, true);
  layout = Layout::table;
}

bool HitFormat::needs_blocks() const {
  return layout == Layout::pairwise || std::ranges::any_of(fields, &HitField::needs_blocks);
}

std::unique_ptr<HitWriter> make_hit_writer(Context& context, OutputFile& file,
                                           const HitFormat& format, const SearchJob& job) {
  if (format.layout == Layout::pairwise) return make_pairwise_writer(context, file, job);
  if (format.layout == Layout::table)
    return std::make_unique<TypedWriter>(context, file, format, job);
  return std::make_unique<TabularWriter>(context, file, format, job);
}
}  // namespace whorl::io
