#include "whorl/io/hits/fields.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <sstream>

#include "whorl/core/words.hpp"
#include "whorl/io/text/decoding.hpp"
#include "whorl/sequence/search/statistics.hpp"

namespace whorl::io {
namespace {
using Row = const HitRow&;
using Real = HitField::Real;

std::int64_t whole(std::size_t count) { return static_cast<std::int64_t>(count); }
std::string query_id(Row row) { return std::string(row.searched.queries.id(row.query)); }
std::string subject_id(Row row) { return std::string(row.searched.database.id(row.hit.subject)); }
std::int64_t query_length(Row row) {
  return whole(row.searched.queries.range_of(row.query).size());
}
std::int64_t identities(Row row) { return row.hit.identities; }
double identity(Row row) { return 100.0 * row.hit.identities / row.hit.columns; }

std::string subject_title(Row row) {
  std::string title(row.searched.database.title(row.hit.subject));
  std::ranges::replace(title, '\t', ' ');
  return title;
}

/// 100 is kept for all of the query.
std::int64_t coverage(Row row, std::size_t letters) {
  const double percent =
      100.0 * static_cast<double>(letters) / static_cast<double>(query_length(row));
  return static_cast<std::int64_t>(percent < 99 ? percent + 0.5 : percent);
}

/// Counts of identities, and the two letters of each other column.
std::string traceback_operations(Row row) {
  const auto [query, subject] = row.aligned();
  std::string text;
  std::size_t run = 0;
  for (std::size_t column = 0; column < query.size(); ++column) {
    if (query[column] == subject[column]) {
      ++run;
      continue;
    }
    if (run > 0) text += std::to_string(std::exchange(run, 0));
    text += {query[column], subject[column]};
  }
  return run > 0 ? text + std::to_string(run) : text;
}

constexpr std::size_t standard_fields = 12;
constexpr auto all_fields = std::to_array<HitField>({
    {"qaccver", "query acc.ver", query_id},
    {"saccver", "subject acc.ver", subject_id},
    {"pident", "% identity",
     Real{identity, [](double value) { return fmt::format("{:.3f}", value); }}},
    {"length", "alignment length", +[](Row row) { return whole(row.hit.columns); }},
    {"mismatch", "mismatches",
     +[](Row row) { return whole(row.hit.columns - row.hit.identities - row.hit.gap_letters); }},
    {"gapopen", "gap opens", +[](Row row) { return whole(row.hit.gaps); }},
    {"qstart", "q. start", +[](Row row) { return whole(row.hit.in_query.begin + 1); }},
    {"qend", "q. end", +[](Row row) { return whole(row.hit.in_query.end); }},
    {"sstart", "s. start",
     +[](Row row) {
       return whole(row.hit.is_minus ? row.hit.in_subject.end : row.hit.in_subject.begin + 1);
     }},
    {"send", "s. end",
     +[](Row row) {
       return whole(row.hit.is_minus ? row.hit.in_subject.begin + 1 : row.hit.in_subject.end);
     }},
    {"evalue", "evalue", Real{[](Row row) { return row.hit.evalue; }, search::evalue_text}},
    {"bitscore", "bit score", Real{[](Row row) { return row.hit.bits; }, search::bits_text}},
    {"qseqid", "query id", query_id},
    {"sseqid", "subject id", subject_id},
    {"qacc", "query acc.", query_id},
    {"sacc", "subject acc.", subject_id},
    {"sallseqid", "subject ids", subject_id},
    {"score", "score", +[](Row row) { return std::int64_t{row.hit.score}; }},
    {"qlen", "query length", query_length},
    {"slen", "subject length",
     +[](Row row) { return whole(row.searched.database.range_of(row.hit.subject).size()); }},
    {"nident", "identical", identities},
    {"gaps", "gaps", +[](Row row) { return whole(row.hit.gap_letters); }},
    {"positive", "positives", +[](Row row) { return whole(row.hit.positives); }},
    {"ppos", "% positives",
     Real{[](Row row) { return 100.0 * row.hit.positives / row.hit.columns; },
          [](double value) { return fmt::format("{:.2f}", value); }}},
    {"qseq", "query seq", +[](Row row) { return row.aligned()[0]; }, true},
    {"sseq", "subject seq", +[](Row row) { return row.aligned()[1]; }, true},
    {"btop", "BTOP", traceback_operations, true},
    {"sstrand", "subject strand",
     +[](Row row) {
       return std::string(row.searched.queries.dna() == nullptr ? "N/A"
                          : row.hit.is_minus                    ? "minus"
                                                                : "plus");
     }},
    {"frames", "query/sbjct frames",
     +[](Row row) { return std::string(row.hit.is_minus ? "1/-1" : "1/1"); }},
    {"qframe", "query frame", +[](Row) { return whole(1); }},
    {"sframe", "sbjct frame", +[](Row row) { return std::int64_t{row.hit.is_minus ? -1 : 1}; }},
    {"stitle", "subject title", subject_title},
    {"salltitles", "subject titles", subject_title},
    {"qcovs", "% query coverage per subject", +[](Row row) { return coverage(row, row.covered); }},
    {"qcovhsp", "% query coverage per hsp",
     +[](Row row) { return coverage(row, row.hit.in_query.size()); }},
});

std::size_t letters_covered(std::span<const search::Hit> hits) {
  std::vector<Range> ranges;
  for (const search::Hit& hit : hits) ranges.push_back(hit.in_query);
  std::ranges::sort(ranges, {}, &Range::begin);
  std::size_t covered = 0;
  for (std::size_t end = 0; const Range range : ranges) {
    covered += std::max(end, range.end) - std::max(end, range.begin);
    end = std::max(end, range.end);
  }
  return covered;
}
}  // namespace

std::array<std::string, 2> HitRow::aligned() const {
  const std::string across = searched.queries.spelled(query, hit.in_query, false);
  const std::string down = searched.database.spelled(hit.subject, hit.in_subject, hit.is_minus);
  std::array<std::string, 2> rows;
  for (search::Block done; const search::Block& block : hit.blocks) {
    rows[0]
        .append(across, done.query, block.query - done.query)
        .append(block.subject - done.subject, '-');
    rows[1]
        .append(block.query - done.query, '-')
        .append(down, done.subject, block.subject - done.subject);
    rows[0].append(across, block.query, block.length);
    rows[1].append(down, block.subject, block.length);
    done = {block.query + block.length, block.subject + block.length};
  }
  return rows;
}

void for_each_row(const Searched& searched, const search::QueryHits& found,
                  const std::function<void(const HitRow&)>& visit) {
  for (auto first = found.hits.begin(); first != found.hits.end();) {
    const auto end = std::find_if(first, found.hits.end(), [&](const search::Hit& hit) {
      return hit.subject != first->subject;
    });
    const std::size_t covered = letters_covered({first, end});
    for (; first != end; ++first) visit({searched, found.query, *first, covered});
  }
}

std::vector<HitField> hit_fields(std::string_view names) {
  std::vector<HitField> fields;
  const auto add = [&](const HitField& field) {
    if (std::ranges::count(fields, field.name, &HitField::name) == 0) fields.push_back(field);
  };
  std::istringstream words(trimmed(names).empty() ? "std" : ascii_lower(names));
  for (std::string word; words >> word;) {
    if (word == "std") {
      std::ranges::for_each(std::span(all_fields).first(standard_fields), add);
    } else if (const auto* found = std::ranges::find(all_fields, word, &HitField::name);
               found != all_fields.end()) {
      add(*found);
    } else {
      std::vector<std::string_view> known;
      for (const HitField& field : all_fields) known.push_back(field.name);
      throw UsageError(fmt::format("the column {} is not supported; there are std {}", shown(word),
                                   fmt::join(known, " ")));
    }
  }
  return fields;
}

HitTable::HitTable(std::vector<HitField> fields)
    : fields_(std::move(fields)), cells_(fields_.size()) {
  for (std::size_t index = 0; index < fields_.size(); ++index) {
    if (std::holds_alternative<Real>(fields_[index].get)) cells_[index].emplace<1>();
    if (std::holds_alternative<HitField::Text>(fields_[index].get)) cells_[index].emplace<2>();
  }
}

void HitTable::add(const HitRow& row) {
  ++rows_;
  for (std::size_t index = 0; index < fields_.size(); ++index) {
    const auto& get = fields_[index].get;
    if (const auto* number = std::get_if<0>(&get))
      std::get<0>(cells_[index]).push_back((*number)(row));
    if (const auto* real = std::get_if<1>(&get))
      std::get<1>(cells_[index]).push_back(real->value(row));
    if (const auto* text = std::get_if<2>(&get))
      std::get<2>(cells_[index]).push_back(as_utf8((*text)(row)));
  }
}

void HitTable::clear() {
  rows_ = 0;
  for (auto& column : cells_) std::visit([](auto& cells) { cells.clear(); }, column);
}

void HitTable::share(Cluster& cluster) {
  cluster.broadcast(rows_);
  for (auto& column : cells_) std::visit([&](auto& cells) { cluster.broadcast(cells); }, column);
}

std::vector<Column> HitTable::columns() const {
  std::vector<Column> columns;
  for (std::size_t index = 0; index < fields_.size(); ++index) {
    // BLAST+ heads the first two of "std" as accessions, and everyone calls them ids.
    std::string name(fields_[index].name);
    const std::string usual = name.substr(0, 1) + "seqid";
    if (name.ends_with("accver") && std::ranges::count(fields_, usual, &HitField::name) == 0)
      name = usual;
    std::visit([&](const auto& cells) { columns.push_back({{name}, std::span(cells)}); },
               cells_[index]);
  }
  return columns;
}
}  // namespace whorl::io
