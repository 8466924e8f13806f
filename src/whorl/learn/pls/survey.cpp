#include "whorl/learn/pls/survey.hpp"

#include <optional>

#include "whorl/core/hash.hpp"
#include "whorl/learn/pls/gpu_sums.hpp"
#include "whorl/learn/pls/kernels.hpp"
#include "whorl/runtime/tally.hpp"

namespace whorl::pls {
namespace {
/// A median is one of the values, so whole numbers stay whole and their sums exact.
std::vector<double> medians(MatrixView<const double> head, const Sieve& sieve) {
  std::vector<double> shift;
  for (std::size_t column = 0; column < sieve.columns; ++column) {
    std::vector<double> values;
    for (std::size_t row = 0; row < head.rows(); ++row) {
      const double value = head.row(row)[column];
      if (!sieve.is_gap(value) && std::isfinite(value)) values.push_back(value);
    }
    std::ranges::sort(values);
    shift.push_back(values.empty() ? 0 : values[values.size() / 2]);
  }
  return shift;
}

std::uint64_t checksum_of(const RowRun& block) {
  std::vector<double> values{static_cast<double>(block.first)};
  for (const double value : block.values.values())
    values.push_back(std::isnan(value) ? NAN : value + 0);
  return hash_of(std::as_bytes(std::span(values)));
}

/// One thread's part of the pass.
class alignas(64) Surveyor {
 public:
  /// Counts are whole numbers: the gaps of each column, the dropped rows, the empty ones, and the
  /// checksum.
  static constexpr std::size_t more_counts = 3;

  Surveyor(const Sieve& sieve, std::span<const double> shift, bool stages_rows)
      : counts(sieve.columns + more_counts),
        extremes(2, sieve.columns),
        sieve_(sieve),
        shift_(shift),
        stages_rows_(stages_rows),
        // Rows of 4 KiB would all fall into one set of the cache.
        centered_(piece_rows, padded(sieve.columns) + (sieve.columns % 128 == 0 ? 8 : 0)),
        square_(round_up(sieve.columns, cell_group), padded(sieve.columns)),
        cells_(Layout{sieve.columns}.cells()),
        with_gaps_(sieve.columns) {
    std::ranges::fill(extremes.row(0), INFINITY);
    std::ranges::fill(extremes.row(1), -INFINITY);
  }

  /// Row c of `gap_tally` sums, over the rows that lack column c, their values and their gaps.
  void add(const RowRun& block, Tally& tally, Tally& gap_tally) {
    const std::size_t columns = sieve_.columns;
    const std::span sums = std::span(cells_).last(columns + 1);
    std::ranges::fill(sums, 0);
    std::ranges::fill(square_.values(), 0);
    const Centering centering{shift_, sieve_.missing_values, sums.data(), extremes.row(0).data(),
                              extremes.row(1).data()};
    for (std::size_t done = 0; done < block.values.rows(); done += piece_rows) {
      const auto rows =
          sift(block.values.slice(done, std::min(piece_rows, block.values.rows() - done)));
      const auto centered = centered_.view().slice(0, rows.rows());
      if (center(rows, centering, centered)) note_gaps(rows);
      stages_rows_ ? stage(centered) : add_cross_products(centered, square_.view());
      sums.back() += static_cast<double>(rows.rows());
    }
    if (stages_rows_) staged.edges.push_back(staged.values.size() / columns);
    for (std::size_t row = 0; row < columns; ++row) {
      std::ranges::copy(square_.row(row).first(row + 1), &cells_[Layout::cell(row, 0)]);
      if (with_gaps_[row].empty()) continue;
      gap_tally.add<double>(block.thread, row, with_gaps_[row]);
      with_gaps_[row].clear();
    }
    tally.add<double>(block.thread, 0, cells_);
  }

  std::vector<std::uint64_t> counts;
  Matrix<double> extremes;  ///< The least of each column, and the most.
  StagedRows staged;

 private:
  MatrixView<const double> sift(MatrixView<const double> rows) {
    if (sieve_.groups.empty() && !sieve_.drops) return rows;
    kept_.clear();
    for (std::size_t index = 0; index < rows.rows(); ++index) {
      const std::span row = rows.row(index);
      if (!sieve_.is_member(row)) continue;
      if (!sieve_.is_dropped(row)) {
        kept_.insert(kept_.end(), row.begin(), row.end());
        continue;
      }
      ++counts[sieve_.columns];
      for (std::size_t column = 0; column < sieve_.columns; ++column)
        counts[column] += sieve_.is_gap(row[column]) ? 1 : 0;
    }
    return {kept_.data(), kept_.size() / rows.columns(), rows.columns()};
  }

  void note_gaps(MatrixView<const double> rows) {
    const std::size_t columns = sieve_.columns;
    for (std::size_t row = 0; row < rows.rows(); ++row) {
      gaps_.clear();
      for (std::size_t column = 0; column < columns; ++column) {
        if (sieve_.is_gap(rows.row(row)[column])) gaps_.push_back(column);
      }
      counts[columns + 1] += gaps_.size() == columns ? 1 : 0;
      const double* const values = centered_.row(row).data();
      for (const std::size_t gap : gaps_) {
        ++counts[gap];
        with_gaps_[gap].resize(2 * columns);
        double* const sums = with_gaps_[gap].data();
        for (std::size_t column = 0; column < columns; ++column) sums[column] += values[column];
        for (const std::size_t other : gaps_) ++sums[columns + other];
      }
    }
  }

  void stage(MatrixView<const double> centered) {
    for (std::size_t row = 0; row < centered.rows(); ++row) {
      const std::span values = centered.row(row).first(sieve_.columns);
      staged.values.insert(staged.values.end(), values.begin(), values.end());
    }
  }

  const Sieve& sieve_;
  std::span<const double> shift_;
  bool stages_rows_;
  std::vector<double> kept_;
  Matrix<double> centered_;
  Matrix<double> square_;
  std::vector<double> cells_;  // Of the columns and a 1.
  std::vector<std::size_t> gaps_;
  std::vector<std::vector<double>> with_gaps_;
};

void count_up(Cluster& cluster, const std::vector<Surveyor>& surveyors, Survey& survey) {
  const std::size_t columns = survey.shift.size();
  std::vector<std::uint64_t> counts(columns + Surveyor::more_counts);
  std::vector<double> lowest(2 * columns, INFINITY);
  for (const Surveyor& surveyor : surveyors) {
    for (std::size_t at = 0; at < counts.size(); ++at) counts[at] += surveyor.counts[at];
    for (std::size_t at = 0; at < lowest.size(); ++at) {
      lowest[at] = std::min(lowest[at], (at < columns ? 1 : -1) * surveyor.extremes.values()[at]);
    }
  }
  cluster.allreduce_each(std::span(counts), Sum{});
  cluster.allreduce_each(std::span(lowest), Min{});
  for (std::size_t column = 0; column < columns; ++column) {
    survey.gaps.push_back(counts[column]);
    survey.least.push_back(lowest[column]);
    survey.most.push_back(-lowest[columns + column]);
  }
  survey.dropped_rows = counts[columns];
  survey.empty_rows = counts[columns + 1];
  survey.checksum = counts.back();
}

/// Puts the cells of the gaps between those of the columns and those of the 1.
void lay_out(Cluster& cluster, std::span<const double> cells, Tally& gap_tally, Survey& survey) {
  const Layout& layout = survey.layout;
  const std::size_t columns = layout.columns;
  survey.cells.assign(cells.data(), &cells[Layout::cell(columns, 0)]);
  const auto append = [&](std::span<const double> more) {
    survey.cells.insert(survey.cells.end(), more.begin(), more.end());
  };
  if (!layout.gapped.empty()) {
    const Matrix<double> with_gaps = gap_tally.total(cluster, {0, columns});
    for (const std::size_t gap : layout.gapped) {
      append(with_gaps.row(gap).first(columns));
      for (const std::size_t other : layout.gapped) {
        if (other <= gap) survey.cells.push_back(with_gaps.row(gap)[columns + other]);
      }
    }
  }
  append(cells.last(columns + 1).first(columns));
  for (const std::size_t gap : layout.gapped)
    survey.cells.push_back(static_cast<double>(survey.gaps[gap]));
  survey.cells.push_back(cells.back());
  survey.rows = static_cast<std::size_t>(cells.back());
}

std::optional<Survey> try_pass(Context& context, RowScan& table, const Sieve& sieve,
                               const std::vector<double>& shift) {
  Survey survey{.shift = shift, .layout = {sieve.columns}};
  Tally tally(context, 1, survey.layout.cells());
  Tally gap_tally(context, sieve.columns, 2 * sieve.columns);
  std::unique_ptr<GpuSums> gpu;
  context.cluster().together([&] {
    if (context.gpu() != nullptr) gpu = make_gpu_sums(*context.gpu(), sieve.columns, 0);
  });
  std::vector<Surveyor> surveyors;
  while (surveyors.size() < context.threads().count())
    surveyors.emplace_back(sieve, shift, gpu != nullptr);
  const auto visit = [&](const RowRun& block) {
    surveyors[block.thread].add(block, tally, gap_tally);
    if (context.checkpoint().is_on()) surveyors[block.thread].counts.back() += checksum_of(block);
  };
  const auto pause = [&](double done) {
    context.report({.phase = "reading", .done = done, .total = done > 0 ? 1.0 : 0.0});
    for (Surveyor& surveyor : surveyors) {
      if (gpu) gpu->add_cross_products(surveyor.staged);
      surveyor.staged.clear();
    }
  };
  if (!scan_blocks(context, table, visit, pause)) return std::nullopt;
  context.cluster().together([&] {
    if (gpu) tally.add<BinnedSum>(0, 0, gpu->take());
  });
  count_up(context.cluster(), surveyors, survey);
  for (std::size_t column = 0; !sieve.drops && column < sieve.columns; ++column) {
    if (survey.gaps[column] > 0) survey.layout.gapped.push_back(column);
  }
  lay_out(context.cluster(), tally.total(context.cluster(), {0, 1}).values(), gap_tally, survey);
  return survey;
}

/// Returns whether any column's shift would cost more than four digits.
bool improve_shift(const Survey& survey, std::vector<double>& shift) {
  Moments moments(survey.layout, 0);
  moments.take_cells({survey.cells.data()});
  bool has_moved = false;
  for (std::size_t column = 0; column < shift.size(); ++column) {
    const double offset = moments.mean(column);
    if (survey.least[column] < survey.most[column] &&
        offset * offset > 1e4 * moments.covariance(column, column)) {
      shift[column] = std::clamp(shift[column] + offset, survey.least[column], survey.most[column]);
      has_moved = true;
    }
  }
  return has_moved;
}
}  // namespace

Survey take_survey(Context& context, RowScan& table, const Sieve& sieve,
                   MatrixView<const double> head) {
  std::vector<double> shift = medians(head, sieve);
  const auto pass = [&] {
    while (true) {
      if (auto survey = try_pass(context, table, sieve, shift)) return std::move(*survey);
    }
  };
  Survey survey = pass();
  if (survey.rows > 1 && improve_shift(survey, shift)) return pass();
  return survey;
}
}  // namespace whorl::pls
