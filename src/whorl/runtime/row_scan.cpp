#include "whorl/runtime/row_scan.hpp"

#include <map>
#include <mutex>
#include <numeric>

namespace whorl {
namespace {
/// Puts together the blocks that runs have cut.
class Joiner {
 public:
  explicit Joiner(const RowScan::Visit& visit) : visit_(visit) {}

  void take(const RowRun& run) {
    for (std::size_t done = 0; done < run.values.rows();) {
      const std::size_t first = run.first + done;
      const std::size_t rows =
          std::min(run.values.rows() - done, scan_block_rows - first % scan_block_rows);
      const RowRun piece{first, run.values.slice(done, rows), {}, run.thread};
      rows == scan_block_rows ? visit_(piece) : join(piece);
      done += rows;
    }
  }

  /// Collective. What is left lies at the edges of the ranks' shares, or at the table's end.
  void finish(Cluster& cluster) {
    std::vector<ByteWriter> writers(cluster.size());
    for (const auto& [index, part] : std::exchange(parts_, {})) {
      ByteWriter& writer = writers[index % cluster.size()];
      writer.write(index * scan_block_rows + part.lowest);
      writer.write(Matrix<double>(part.view().slice(part.lowest, part.rows)));
    }
    std::vector<Bytes> parcels;
    for (ByteWriter& writer : writers) parcels.push_back(writer.take());
    parcels = cluster.exchange(std::move(parcels));
    cluster.together([&] {
      for (const Bytes& parcel : parcels) {
        for (ByteReader reader(parcel); !reader.done();) {
          const auto first = reader.read<std::size_t>();
          join({first, reader.read<Matrix<double>>().view()});
        }
      }
      for (const auto& [index, part] : parts_) {
        visit_({index * scan_block_rows, part.view().slice(0, part.rows)});
      }
    });
  }

 private:
  struct Part {
    [[nodiscard]] MatrixView<const double> view() const {
      return {values.data(), scan_block_rows, values.size() / scan_block_rows};
    }

    std::vector<double> values;
    std::size_t lowest = scan_block_rows;
    std::size_t rows = 0;
  };

  void join(const RowRun& piece) {
    const std::size_t index = piece.first / scan_block_rows;
    const std::size_t offset = piece.first % scan_block_rows;
    std::unique_lock lock(mutex_);
    Part& part = parts_[index];
    if (part.values.empty() && !spares_.empty()) {
      part.values = std::move(spares_.back());
      spares_.pop_back();
    }
    part.values.resize(scan_block_rows * piece.values.columns());
    lock.unlock();
    std::ranges::copy(piece.values.values(), &part.values[offset * piece.values.columns()]);
    lock.lock();
    part.lowest = std::min(part.lowest, offset);
    part.rows += piece.values.rows();
    if (part.rows < scan_block_rows) return;
    const auto whole = parts_.extract(index);
    lock.unlock();
    visit_({index * scan_block_rows, whole.mapped().view(), {}, piece.thread});
    lock.lock();
    spares_.push_back(std::move(whole.mapped().values));
  }

  const RowScan::Visit& visit_;
  std::mutex mutex_;
  std::map<std::size_t, Part> parts_;
  std::vector<std::vector<double>> spares_;
};
}  // namespace

MatrixScan::MatrixScan(RealMatrixView rows, std::vector<std::size_t> picked,
                       std::span<const std::string> labels)
    : rows_(rows), picked_(std::move(picked)), labels_(labels) {
  if (picked_.empty()) {
    picked_.resize(rows.columns());
    std::iota(picked_.begin(), picked_.end(), 0);
  }
  if (picked_.empty() || std::ranges::max(picked_) >= rows.columns()) {
    throw UsageError("the rows lack a column that is asked for");
  }
  if (!labels.empty() && labels.size() != rows.rows()) {
    throw UsageError("there must be one label for each row");
  }
}

MatrixView<const double> MatrixScan::slice(Range rows, std::vector<double>& scratch) const {
  return rows_.visit([&]<class Real>(MatrixView<const Real> all) -> MatrixView<const double> {
    if constexpr (std::same_as<Real, double>) {
      const bool takes_all =
          picked_.size() == all.columns() &&
          std::ranges::adjacent_find(picked_, std::greater_equal{}) == picked_.end();
      if (takes_all) return all.slice(rows.begin, rows.size());
    }
    scratch.resize(rows.size() * picked_.size());
    double* next = scratch.data();
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      for (const std::size_t column : picked_) *next++ = all.row(row)[column];
    }
    return {scratch.data(), rows.size(), picked_.size()};
  });
}

Matrix<double> MatrixScan::head(Context& context, std::size_t rows) {
  const std::size_t wanted = rows - std::min(rows, context.cluster().place(rows_.rows()).first);
  std::vector<double> scratch;
  const auto own = slice({0, std::min(wanted, rows_.rows())}, scratch).values();
  const auto all = context.cluster().concatenate(std::vector(own.begin(), own.end()));
  return Matrix<double>(MatrixView(all.data(), all.size() / picked_.size(), picked_.size()));
}

bool MatrixScan::scan(Context& context, const Visit& visit, const Pause& pause) {
  const Threads& threads = context.threads();
  const std::size_t first = context.cluster().place(rows_.rows()).first;
  const std::size_t lead = first % scan_block_rows;
  const std::size_t blocks =
      rows_.rows() == 0 ? 0 : divide_up(lead + rows_.rows(), scan_block_rows);
  const std::size_t wave = threads.count() * divide_up(1024, picked_.size());
  std::vector<std::vector<double>> scratch(threads.count());
  context.cluster().together([&] {
    for (std::size_t done = 0; done < blocks && !context.is_asked_to_stop();) {
      const std::size_t count = std::min(wave, blocks - done);
      threads.for_each(count, [&](std::size_t index, std::size_t thread) {
        const std::size_t start = (done + index) * scan_block_rows;
        const Range rows{std::max(start, lead) - lead,
                         std::min(start + scan_block_rows - lead, rows_.rows())};
        visit({first + rows.begin, slice(rows, scratch[thread]),
               labels_.empty() ? labels_ : labels_.subspan(rows.begin, rows.size()), thread});
      });
      done += count;
      pause(static_cast<double>(done) / static_cast<double>(blocks));
    }
  });
  context.stop_if_asked();
  return true;
}

bool scan_blocks(Context& context, RowScan& table, const RowScan::Visit& visit,
                 const RowScan::Pause& pause) {
  Joiner joiner(visit);
  if (!table.scan(context, std::bind_front(&Joiner::take, &joiner), pause)) return false;
  joiner.finish(context.cluster());
  context.cluster().together([&] { pause(1); });
  return true;
}
}  // namespace whorl
