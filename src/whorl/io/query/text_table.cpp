// A first pass cuts each file into morsels, checks its rows, and finds the types.
#include <fmt/format.h>

#include <numeric>

#include "whorl/io/query/tables.hpp"
#include "whorl/io/query/text_cells.hpp"
#include "whorl/io/text/chunk_parser.hpp"
#include "whorl/io/variants/hts_input.hpp"

namespace whorl::io {
namespace {
using namespace sql;
constexpr std::size_t morsel_bytes = std::size_t{2} << 20;
using Cells = std::vector<std::string_view>;

bool is_in_quotes(std::string_view cell) { return is_quoted(cell) && trimmed(cell).ends_with('"'); }

/// Splits a text into rows. Most have no quote, and need no search for its end.
class Rows {
 public:
  Rows(std::string_view text, char delimiter, std::size_t line)
      : rest_(text),
        delimiter_(delimiter),
        line_(line),
        is_simple_(delimiter != ' ' && text.find('"') == std::string_view::npos &&
                   text.find('\r') == std::string_view::npos),
        records_(text, delimiter, line) {}

  std::optional<Record> next(Cells& cells) {
    if (!is_simple_) {
      const auto record = records_.next();
      if (record) split_fields(record->text, delimiter_, cells);
      return record;
    }
    if (rest_.empty()) return std::nullopt;
    const std::string_view text = rest_.substr(0, rest_.find('\n'));
    const Record record{text, line_++, text.size() < rest_.size()};
    rest_.remove_prefix(text.size() + (record.ended ? 1 : 0));
    cells.clear();
    for (std::size_t first = 0; first <= text.size(); first += cells.back().size() + 1)
      cells.push_back(text.substr(first, text.find(delimiter_, first) - first));
    return record;
  }

 private:
  std::string_view rest_;
  char delimiter_;
  std::size_t line_;
  bool is_simple_;
  Records records_;
};

bool names_a_total(std::string_view cell) {
  constexpr std::array names{"total", "totals", "grand total", "sum", "summe", "gesamt"};
  std::string name = ascii_lower(trimmed(is_in_quotes(cell) ? unquoted(cell) : std::string(cell)));
  if (name.ends_with(':')) name.pop_back();
  return std::ranges::count(names, name) > 0;
}

struct Findings {
  void write(ByteWriter& writer) const {
    writer.write(columns), writer.write(std::array{rows, empty_rows, odd_quote_line, total_line});
  }
  static Findings read(ByteReader& reader) {
    return {reader.read<std::vector<Evidence>>(), reader.read<std::size_t>(),
            reader.read<std::size_t>(), reader.read<std::size_t>(), reader.read<std::size_t>()};
  }
  void add(const Findings& later) {
    for (std::size_t at = 0; at < later.columns.size(); ++at) columns[at].add(later.columns[at]);
    rows += later.rows;
    empty_rows += later.empty_rows;
    if (odd_quote_line == 0) odd_quote_line = later.odd_quote_line;
    if (later.rows > 0) total_line = later.total_line;
  }

  std::vector<Evidence> columns;
  std::size_t rows = 0;
  std::size_t empty_rows = 0;
  std::size_t odd_quote_line = 0;  // The first where a quoted cell has both tabs and line breaks.
  std::size_t total_line = 0;      // The last row, if it calls itself a total.
};

class TextTable final : public Table {
 public:
  TextTable(Context& context, const LocalFile& file, const ReadOptions& layout)
      : file_(file), request_{.options = layout, .may_be_empty = true} {
    name = file.name;
    request_.note = [&context, this](const std::string& text) {
      // A query has no features.
      if (!text.ends_with("not as a feature")) context.observer().note(name + ": " + text);
    };
    std::optional<InputFile> input;
    std::optional<Cutter> cutter;
    context.cluster().together([&] {
      read_head(cutter.emplace(raw_bytes(input.emplace(file.path), file.bytes), TextPlace{},
                               morsel_bytes));
    });
    if (cutter) survey(context, *cutter);
  }

  [[nodiscard]] const std::vector<Evidence>& evidence() const { return found_.columns; }
  [[nodiscard]] const std::string& name_at(std::size_t column) const {
    return dialect_.schema.columns[column].name;
  }

  void settle_types(const std::map<std::string, Evidence>& of_all_files) {
    for (std::size_t at = 0; at < found_.columns.size(); ++at) {
      if (dialect_.schema.columns[at].role == FileColumn::Role::spare) continue;
      if (const std::string doubt = found_.columns[at].doubt(); !doubt.empty())
        request_.note(fmt::format("read column {} as {}, since {}", shown(name_at(at)),
                                  found_.columns[at].type().name(), doubt));
      found_.columns[at] = of_all_files.at(name_at(at));
      fields.push_back({name_at(at), found_.columns[at].type()});
      places_.push_back(at);
    }
  }

  [[nodiscard]] std::unique_ptr<Cursor> open(std::size_t morsel,
                                             std::span<const std::size_t> wanted) const override {
    const auto text =
        std::make_shared<std::string>(edges_[morsel + 1].offset - edges_[morsel].offset, '\0');
    if (InputFile(file_.path).read(file_.bytes.begin + edges_[morsel].offset, *text) < text->size())
      fail_on_change();
    return cursor_over([this, text, rest = Rows(*text, dialect_.delimiter, 0),
                        own = std::vector(wanted.begin(), wanted.end())]() mutable {
      return read_batch(rest, own, text);
    });
  }

 private:
  [[noreturn]] void fail_on_change() const {
    throw InputError(name + ": the file changed while it was being read");
  }

  void read_head(Cutter& cutter) {
    const std::string head(cutter.head());
    refuse_other_formats(head);
    require_text(head, 1, request_);
    if (const auto names = annotation_columns(name);
        !names.empty() && request_.options.header != true)
      return name_columns(head, names);
    const Sample sample = take_sample(head, request_.options);
    if (sample.rows.empty()) std::ignore = cutter.next(sample.delimiter);
    dialect_ = detect_dialect(sample, request_);
    std::vector<std::size_t> all(dialect_.schema.columns.size());
    std::iota(all.begin(), all.end(), 0);
    style_ = choose_number_style(std::span(sample.rows).subspan(dialect_.first_data_row),
                                 dialect_.delimiter, all, request_);
    style_.grouped = style_.grouped && style_.decimal == ',';
    const auto is_set_off = [](std::string_view cell) { return cell.starts_with(' '); };
    const Cells& last = sample.rows.back().fields;
    trims_ = last.size() > 1 &&
             std::all_of(last.begin() + 1, last.end(),
                         [&](std::string_view cell) { return cell.empty() || is_set_off(cell); }) &&
             std::ranges::any_of(last, is_set_off);
    if (!dialect_.schema.named && !request_.options.header)
      request_.note(
          "found no header, so the columns are c0, c1 …; --header yes makes the first row one");
    cutter.skip_to(dialect_.body);
  }

  void name_columns(std::string_view head, const std::vector<std::string>& names) {
    is_annotation_ = true;
    dialect_.delimiter =
        request_.options.delimiter.value_or(head.find('\t') == std::string_view::npos ? ' ' : '\t');
    Rows first(head, dialect_.delimiter, 1);
    Cells cells;
    std::optional<Record> record;
    do record = first.next(cells);
    while (record && (is_remark(*record) || is_blank_row(cells)));
    for (std::size_t at = 0; at < (record ? cells.size() : names.size()); ++at)
      dialect_.schema.columns.push_back({at < names.size() ? names[at] : default_name(at)});
  }

  /// Where numbers are written without quotes, those within them are labels.
  void keep_quoted_numbers_as_text() {
    const auto is_bare_number = [](const Evidence& one) {
      return one.type().is_number() && one.has_unquoted;
    };
    if (style_.decimal != '.' || std::ranges::none_of(found_.columns, is_bare_number)) return;
    for (Evidence& one : found_.columns) {
      if (one.type().is_number() && !one.has_unquoted) one.ways = 0, one.words = one.values;
    }
  }

  void survey(Context& context, Cutter& cutter) {
    Cluster& cluster = context.cluster();
    found_.columns.resize(dialect_.schema.columns.size());
    edges_ = {cutter.place()};
    for (bool goes_on = true; goes_on;) {
      // Each rank takes a run of chunks, so the earliest fault is the one that is told.
      const std::size_t each = cluster.allreduce(context.threads().count(), Max{});
      std::vector<TextChunk> chunks;
      std::exception_ptr endless;
      try {
        for (std::size_t at = 0; goes_on && at < each * cluster.size(); ++at) {
          auto chunk = cutter.next(dialect_.delimiter);
          goes_on = chunk.has_value();
          if (chunk) edges_.push_back(cutter.place());
          if (chunk && at / each == cluster.rank()) chunks.push_back(std::move(*chunk));
        }
      } catch (const InputError&) {
        endless = std::current_exception();
      }
      std::vector<Findings> own(chunks.size());
      context.for_ranges_or_stop(
          chunks.size(), 1, [&](Range task) { own[task.begin] = examine(chunks[task.begin]); });
      if (endless) std::rethrow_exception(endless);
      for (const Findings& one : cluster.concatenate(own)) found_.add(one);
      context.report({"reading", "bytes", static_cast<double>(cutter.place().offset),
                      static_cast<double>(file_.bytes.size())});
    }
    keep_quoted_numbers_as_text();
    if (found_.odd_quote_line > 0)
      request_.note(
          fmt::format("line {}: read a quoted cell with tabs and line breaks as one; if its quote "
                      "is stray, it hides rows",
                      found_.odd_quote_line));
    if (found_.total_line > 0 && found_.rows > 1)
      request_.note(
          fmt::format("line {} looks like a total, but was read as a row", found_.total_line));
    morsels = edges_.size() - 1;
    rows = static_cast<double>(found_.rows);
    if (found_.empty_rows > 0)
      request_.note("skipped " + counted(found_.empty_rows, "row") + " without any value");
  }

  [[nodiscard]] Findings examine(const TextChunk& chunk) const {
    const ChunkParser checker(dialect_, {}, style_, request_);
    require_text(chunk.text, chunk.start.line, request_);
    const bool needs_checks =
        chunk.text.find('"') != std::string::npos ||
        std::ranges::count(dialect_.schema.columns, FileColumn::Role::spare, &FileColumn::role) > 0;
    Findings found{std::vector<Evidence>(dialect_.schema.columns.size())};
    Rows all(chunk.text, dialect_.delimiter, chunk.start.line);
    std::string_view last_label;
    for (Cells cells; const auto record = all.next(cells);) {
      if (is_remark(*record)) continue;
      if (is_blank_row(cells)) {
        found.empty_rows += cells.size() == found.columns.size() ? 1 : 0;
        continue;
      }
      if (needs_checks || cells.size() != found.columns.size()) checker.check_shape(*record, cells);
      for (std::size_t at = 0; at < found.columns.size(); ++at) {
        if (!needs_checks || !is_in_quotes(cells[at])) {
          found.columns[at].add(plain(cells[at]), false, style_, record->line);
          continue;
        }
        found.columns[at].add(unquoted(cells[at]), true, style_, record->line);
        const bool may_be_stray =
            cells[at].find('\t') != std::string_view::npos && count_line_breaks(cells[at]) > 0;
        if (may_be_stray && found.odd_quote_line == 0) found.odd_quote_line = record->line;
      }
      ++found.rows;
      last_label = cells.front(), found.total_line = record->line;
    }
    if (!names_a_total(last_label)) found.total_line = 0;
    return found;
  }

  /// Returns false for NULL.
  bool read_into(Vector& column, std::size_t row, std::string_view cell, std::size_t place,
                 Heap& heap) const {
    if (column.type.kind != Kind::text) {
      return is_in_quotes(cell)
                 ? read_cell(unquoted(cell), found_.columns[place], style_, column, row)
                 : read_cell(plain(cell), found_.columns[place], style_, column, row);
    }
    column.cells<Text>()[row] = is_in_quotes(cell) ? heap.add(unquoted(cell)) : Text(plain(cell));
    return !plain(cell).empty();
  }

  [[nodiscard]] std::string_view plain(std::string_view cell) const {
    return is_annotation_ && cell == "." ? "" : trims_ ? trimmed(cell) : cell;
  }

  [[nodiscard]] bool is_remark(const Record& record) const {
    return is_annotation_ && (record.text.starts_with('#') || record.text.starts_with("track ") ||
                              record.text.starts_with("browser "));
  }

  Batch read_batch(Rows& rest, const std::vector<std::size_t>& wanted,
                   const std::shared_ptr<std::string>& text) const {
    const auto heap = std::make_shared<Heap>();
    heap->keep(text);
    Batch batch;
    for (const std::size_t field : wanted)
      batch.columns.emplace_back(fields[field].type, batch_rows).heap = heap;
    Cells cells;
    for (std::optional<Record> record; batch.rows < batch_rows && (record = rest.next(cells));) {
      if (is_remark(*record) || is_blank_row(cells)) continue;
      if (cells.size() < found_.columns.size()) fail_on_change();
      for (std::size_t at = 0; at < wanted.size(); ++at) {
        Vector& column = batch.columns[at];
        if (read_into(column, batch.rows, cells[places_[wanted[at]]], places_[wanted[at]], *heap))
          continue;
        (column.nulls ? column.nulls.get() : column.own_nulls())[batch.rows] = 1;
        std::memset(column.cells<char>() + batch.rows * column.type.width(), 0,
                    column.type.width());
      }
      ++batch.rows;
    }
    return batch.slice(0, batch.rows);
  }

  LocalFile file_;
  Request request_;
  Dialect dialect_;
  NumberStyle style_;
  bool is_annotation_ = false;
  bool trims_ = false;  // A space follows each separator.
  std::vector<TextPlace> edges_;
  Findings found_;
  std::vector<std::size_t> places_;  // Of each field among the file's columns.
};
}  // namespace

std::vector<std::string> annotation_columns(const std::string& path) {
  std::string name = ascii_lower(path);
  if (compression_of_name(name) != Compression::none) name.resize(name.rfind('.'));
  if (name.ends_with(".bed")) return {"chrom", "start_pos", "end_pos", "name", "score", "strand"};
  if (!name.ends_with(".gff") && !name.ends_with(".gff3") && !name.ends_with(".gtf")) return {};
  return {"chrom", "source", "type",  "start_pos", "end_pos",
          "score", "strand", "phase", "attributes"};
}

std::vector<TablePointer> text_tables(Context& context, const std::vector<LocalFile>& files,
                                      const ReadOptions& layout) {
  std::vector<std::shared_ptr<TextTable>> tables;
  std::map<std::string, Evidence> evidence;
  for (const LocalFile& file : files) {
    const TextTable& table = *tables.emplace_back(
        in_file(file.name, [&] { return std::make_shared<TextTable>(context, file, layout); }));
    for (std::size_t at = 0; at < table.evidence().size(); ++at)
      evidence[table.name_at(at)].add(table.evidence()[at]);
  }
  for (const auto& table : tables) table->settle_types(evidence);
  return {tables.begin(), tables.end()};
}
}  // namespace whorl::io
