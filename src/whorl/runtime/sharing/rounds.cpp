// Sync::allreduce and Sync::asynchronous, of which the first is the second without a lag.
#include <deque>
#include <numeric>

#include "whorl/cluster/parcels.hpp"
#include "whorl/runtime/sharing/layout.hpp"

namespace whorl::detail {
namespace {
/// What one block's batch did to the shared rows that it touched.
struct Changes {
  void write(ByteWriter& writer) const {
    writer.write(rows);
    writer.write(values);
  }
  static Changes read(ByteReader& reader) {
    return {reader.read<std::vector<std::uint32_t>>(), reader.read<std::vector<float>>()};
  }

  std::vector<std::uint32_t> rows;
  std::vector<float> values;
};

Changes train_on_copies(SharedRows& model, std::size_t block, std::span<const Sample> batch,
                        const SharedModel::Update& update, std::size_t thread) {
  std::vector<Sample> samples(batch.begin(), batch.end());
  Changes changes;
  std::vector<std::uint32_t>& rows = changes.rows;
  for (const Sample& sample : samples) rows.push_back(sample.shared_row);
  std::ranges::sort(rows);
  // NOLINTNEXTLINE(modernize-use-ranges): clang 14, which builds the fuzzers, has no subrange.
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
  for (Sample& sample : samples) {
    sample.shared_row = static_cast<std::uint32_t>(
        std::ranges::lower_bound(rows, sample.shared_row) - rows.begin());
  }
  for (const std::uint32_t row : rows)
    changes.values.insert(changes.values.end(), model.replica.row(row).begin(),
                          model.replica.row(row).end());
  const MatrixView copies(changes.values.data(), rows.size(), model.options.width);
  update(samples, model.block(block), copies, thread);
  for (std::size_t index = 0; index < rows.size(); ++index) {
    std::ranges::transform(copies.row(index), model.replica.row(rows[index]),
                           copies.row(index).begin(), std::minus());
  }
  return changes;
}

/// Their sum would overshoot where many blocks pull a row the same way, so a row gets their mean.
void apply(const std::vector<Bytes>& parcels, Matrix<float>& replica,
           std::span<std::uint16_t> sharers) {
  std::vector<Changes> blocks;
  for (const Bytes& parcel : parcels)
    std::ranges::move(from_bytes<std::vector<Changes>>(parcel), std::back_inserter(blocks));
  for (const Changes& changes : blocks) {
    for (const std::uint32_t row : changes.rows) ++sharers[row];
  }
  for (const Changes& changes : blocks) {
    const float* change = changes.values.data();
    for (const std::uint32_t row : changes.rows) {
      const float part = 1 / static_cast<float>(sharers[row]);
      for (float& value : replica.row(row)) value += part * *change++;
    }
  }
  for (const Changes& changes : blocks) {
    for (const std::uint32_t row : changes.rows) sharers[row] = 0;
  }
}
}  // namespace

std::size_t sweep_in_rounds(SharedRows& rows, const SparseRows<Sample>& blocks,
                            const SharedModel::Update& update) {
  Cluster& cluster = rows.context.cluster();
  const SharedModel::Options& options = rows.options;
  const std::size_t lag = options.sync == Sync::asynchronous ? options.lag : 0;
  std::size_t rounds = 0;
  for (std::size_t block = 0; block < blocks.rows(); ++block)
    rounds = std::max(rounds, divide_up(blocks.row(block).size(), options.batch));
  rounds = cluster.allreduce(rounds, Max{});
  std::vector<std::size_t> everyone(cluster.size());
  std::iota(everyone.begin(), everyone.end(), 0);
  std::vector<std::uint16_t> sharers(options.shared_rows);
  std::deque<Parcels> under_way;
  std::size_t sent_bytes = 0;
  std::exception_ptr failure;
  for (std::size_t round = 0; round < rounds; ++round) {
    std::vector<Changes> changes(blocks.rows());
    // After a failure the parcels go on, so that no rank is left waiting.
    try {
      rows.context.threads().for_each(
          failure ? 0 : blocks.rows(), [&](std::size_t block, std::size_t thread) {
            const Range batch = even_share(blocks.row(block).size(), round, rounds);
            changes[block] = train_on_copies(rows, rows.own.begin + block,
                                             blocks.row(block).subspan(batch.begin, batch.size()),
                                             update, thread);
          });
    } catch (...) {
      failure = std::current_exception();
    }
    sent_bytes += under_way
                      .emplace_back(cluster, static_cast<int>(1 + round % (lag + 1)), everyone,
                                    std::vector(cluster.size(), to_bytes(changes)), everyone)
                      .bytes();
    for (Parcels& parcels : under_way) parcels.poll();
    while (under_way.size() > (round + 1 == rounds ? 0 : lag) ||
           (options.runs_free && !under_way.empty() && under_way.front().poll())) {
      apply(under_way.front().finish(), rows.replica, sharers);
      under_way.pop_front();
    }
  }
  cluster.together([&] {
    if (failure) std::rethrow_exception(failure);
  });
  return sent_bytes;
}
}  // namespace whorl::detail
