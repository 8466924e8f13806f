#include "whorl/sequence/search/protein/extension.hpp"

namespace whorl::search::protein {
namespace {
constexpr int dropped = INT32_MIN / 2;
}

Scheme::Scheme(const sequence::ScoreTable<std::int16_t>& matrix, int open, int extend)
    : scores(matrix), gap_open(open), gap_extend(extend), bias(-matrix[0][sequence::no_residue]) {
  for (std::size_t row = 0; row < scores.size(); ++row) {
    for (std::size_t column = 0; column < scores.size(); ++column) {
      low_bytes[row][column] = static_cast<std::uint8_t>(scores[row][column] + bias);
      high_bytes[row][column] = static_cast<std::uint8_t>((scores[row][column] + bias) >> 8);
    }
  }
}

int Scheme::score(std::span<const Block> path, Letters query, Letters subject) const {
  int sum = 0;
  for (Point last = begin_of(path.front()); const Block& block : path) {
    for (const std::size_t gap : {block.query - last.query, block.subject - last.subject})
      sum -= gap > 0 ? gap_open + static_cast<int>(gap) * gap_extend : 0;
    for (std::size_t at = 0; at < block.length; ++at)
      sum += scores[query[block.query + at]][subject[block.subject + at]];
    last = end_of(block);
  }
  return sum;
}

int Extension::run(const Scheme& scheme, Side query, Side subject, int drop) {
  table_.scheme = &scheme;
  table_.query = query;
  table_.subject = subject;
  table_.drop = drop;
  return best_ = fill_table(table_);
}

int Extension::score_at(Point point) const {
  const Row& row = table_.rows[point.query];
  if (point.subject < row.first * group || point.subject >= row.end * group) return dropped;
  const int cell = table_.cells[row.start + point.subject - row.first * group];
  return cell == 0 ? dropped : cell - row.origin;
}

Point Extension::end() const {
  Point point{table_.best_row, table_.rows[table_.best_row].first * group};
  while (score_at(point) != best_) ++point.subject;
  return point;
}

std::size_t Extension::longest_gap(Point end, std::size_t Point::* side) const {
  const int opened = score_at(end) + table_.scheme->gap_open;
  std::size_t longest = 0;
  for (std::size_t length = 1; end.*side > 0; ++length) {
    --(end.*side);
    const int before = score_at(end);
    if (before == dropped) break;
    if (before - static_cast<int>(length) * table_.scheme->gap_extend == opened) longest = length;
  }
  return longest;
}

// Ties go as in BLAST+.
void Extension::trace(Path& path) const {
  for (Point last = end(); last.query > 0 && last.subject > 0;) {
    Point at = last;
    for (int value = score_at(at); at.query > 0 && at.subject > 0; at = at - 1) {
      value -= table_.scheme->scores[table_.query[at.query - 1]][table_.subject[at.subject - 1]];
      if (value != score_at(at - 1)) break;
    }
    if (at != last) path.push_back({at.query, at.subject, last.query - at.query});
    last = at;
    if (at.query == 0 || at.subject == 0) break;
    last.query -= longest_gap(at, &Point::query);
    if (last == at) last.subject -= longest_gap(at, &Point::subject);
    if (last == at) throw Error("an alignment could not be traced back");
  }
}
}  // namespace whorl::search::protein
