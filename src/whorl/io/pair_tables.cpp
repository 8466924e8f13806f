#include "whorl/io/pair_tables.hpp"

#include "whorl/io/text/decoding.hpp"

namespace whorl::io {
namespace {
constexpr std::size_t rows_at_once = 32;
}

void PairTable::add(std::span<const pairwise::Pair> pairs) {
  for (const pairwise::Pair& pair : pairs) {
    texts_[0].push_back(as_utf8(std::string(sides_[0].id(pair.query))));
    texts_[1].push_back(as_utf8(std::string(sides_[1].id(pair.target))));
    numbers_[0].push_back(pair.score);
    if (!has_cigars_) continue;
    const std::size_t from_one = pair.cigar.empty() ? 0 : 1;
    const std::array places{pair.in_query.begin + from_one, pair.in_query.end,
                            pair.in_target.begin + from_one, pair.in_target.end};
    for (std::size_t index = 0; index < places.size(); ++index)
      numbers_[1 + index].push_back(static_cast<std::int64_t>(places[index]));
    identities_.push_back(pair.identity);
    texts_[2].emplace_back(pair.cigar.empty() ? "*" : pair.cigar);
  }
}

void PairTable::clear() {
  for (auto& cells : texts_) cells.clear();
  for (auto& cells : numbers_) cells.clear();
  identities_.clear();
}

void PairTable::share(Cluster& cluster) {
  for (auto& cells : texts_) cluster.broadcast(cells);
  for (auto& cells : numbers_) cluster.broadcast(cells);
  cluster.broadcast(identities_);
}

std::vector<Column> PairTable::columns() const {
  std::vector<Column> columns{
      {{"query"}, texts_[0]}, {{"target"}, texts_[1]}, {{"score"}, numbers_[0]}};
  if (!has_cigars_) return columns;
  columns.insert(columns.end(), {{{"query_start"}, numbers_[1]},
                                 {{"query_end"}, numbers_[2]},
                                 {{"target_start"}, numbers_[3]},
                                 {{"target_end"}, numbers_[4]},
                                 {{"identity"}, identities_},
                                 {{"cigar"}, texts_[2]}});
  return columns;
}

Distances::Distances(const Context& context, sequence::Records sequences)
    : sequences_(std::move(sequences)), memory_(context.memory()) {
  constexpr std::size_t most = 200'000;
  const std::size_t count = sequences_.records();
  if (count > most)
    throw InputError("a matrix of distances may have 200,000 sequences, and these are more");
  context.cluster().together([&] {
    if (context.cluster().is_root()) triangle_ = Buffer<double>(count * (count - 1) / 2, memory_);
  });
}

void Distances::add(std::span<const pairwise::Pair> pairs) {
  for (const pairwise::Pair& pair : pairs)
    triangle_[place(pair.query, pair.target)] = 1 - pair.identity;
}

void Distances::copy_rows(std::size_t first, MatrixView<double> rows) const {
  for (std::size_t column = 0; column < rows.columns(); ++column) {
    for (std::size_t row = first; row < first + rows.rows(); ++row)
      rows.row(row - first)[column] =
          row == column ? 0 : triangle_[place(std::min(row, column), std::max(row, column))];
    if (column % 256 == 0) memory_.relax();
  }
}

Matrix<double> Distances::square(Cluster& cluster) const {
  const std::size_t count = sequences_.records();
  Matrix<double> all;
  cluster.together([&] { all = Matrix<double>(count, count); });
  for (std::size_t first = 0; cluster.is_root() && first < count; first += rows_at_once)
    copy_rows(first, {all.row(first).data(), std::min(rows_at_once, count - first), count});
  const auto bytes = std::as_writable_bytes(std::span(all.view().data(), count * count));
  cluster.fetch_from_root(bytes, 0, cluster.is_root() ? bytes.first(0) : bytes);
  return all;
}

void Distances::write(Context& context, OutputFile& file) const {
  const std::size_t count = sequences_.records();
  std::vector<std::string> ids;
  for (std::size_t record = 0; record < count; ++record)
    ids.push_back(as_utf8(std::string(sequences_.id(record))));
  std::vector<Column> columns{{std::move(ids), MatrixView<const double>(nullptr, 0, count)}};
  TableWriter writer(context, file, columns, count);
  context.cluster().together([&] {
    if (!context.cluster().is_root()) return;
    std::vector<double> values(rows_at_once * count);
    for (std::size_t first = 0; first < count; first += rows_at_once) {
      const MatrixView<double> rows(values.data(), std::min(rows_at_once, count - first), count);
      copy_rows(first, rows);
      columns.front().values = MatrixView<const double>(rows);
      writer.append(columns);
    }
  });
  writer.finish();
}
}  // namespace whorl::io
