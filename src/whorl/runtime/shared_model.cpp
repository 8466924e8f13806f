#include "whorl/runtime/shared_model.hpp"

#include "whorl/cluster/collectives.hpp"
#include "whorl/core/words.hpp"
#include "whorl/runtime/sharing/layout.hpp"

namespace whorl {
namespace {
void check(Cluster& cluster, const SharedModel::Options& options,
           std::initializer_list<std::span<const Sample>> lists) {
  if (std::min({options.local_rows, options.shared_rows, options.width, options.batch}) == 0 ||
      std::max(options.local_rows, options.shared_rows) > UINT32_MAX || options.lag > 64) {
    throw UsageError(
        "a shared model needs 1 to 2^32 - 1 rows of each kind, a width, a batch, and a lag of at "
        "most 64");
  }
  cluster.together([&] {
    const auto is_inside = [&](const Sample& sample) {
      return sample.local_row < options.local_rows && sample.shared_row < options.shared_rows;
    };
    for (const std::span<const Sample> samples : lists) {
      if (!std::ranges::all_of(samples, is_inside))
        throw UsageError("a sample names a row that the model lacks");
    }
  });
}
}  // namespace

Sync sync_named(std::string_view text) {
  return static_cast<Sync>(
      place_among({"allreduce", "rotation", "locking", "asynchronous"}, text, "sync"));
}

struct SharedModel::State : detail::SharedRows {
  using SharedRows::SharedRows;

  void start_rows(const Start& start) {
    const Range at_hand = rotates() ? Range{2 * own.begin, 2 * own.end} : Range{0, grid.slices()};
    context.threads().for_each(own.size() + at_hand.size(), [&](std::size_t task, std::size_t) {
      const bool is_local = task < own.size();
      const std::size_t part = is_local ? own.begin + task : at_hand.begin + task - own.size();
      const detail::ShuffledRows& order = is_local ? local : shared;
      const MatrixView<float> values = is_local ? block(part) : slice(part);
      for (std::size_t row = 0; row < values.rows(); ++row) {
        start(is_local ? Kind::local : Kind::shared,
              order.row_at(order.places_of(part).begin + row), values.row(row));
      }
    });
  }

  std::size_t rotate(const SparseRows<Sample>& cells, const Update& update,
                     const Progress& progress) {
    const auto cell = [&](std::size_t in_block, std::size_t in_slice) {
      return cells.row((in_block - own.begin) * grid.slices() + in_slice);
    };
    return rotate_model(
        context, grid,
        {.visit =
             [&](std::size_t in_block, std::size_t in_slice, std::size_t thread) {
               update(cell(in_block, in_slice), block(in_block), slice(in_slice), thread);
             },
         .give_up = [&](std::size_t index) { return to_bytes(std::exchange(slices[index], {})); },
         .take_over =
             [&](std::size_t index, std::span<const std::byte> bytes) {
               slices[index] = from_bytes<Matrix<float>>(bytes);
             },
         .work = [&](std::size_t in_block,
                     std::size_t in_slice) { return cell(in_block, in_slice).size(); }},
        progress);
  }

  /// In a checkpoint, each block's rows are followed by those of its two slices.
  [[nodiscard]] std::size_t floats_before(std::size_t index) const {
    return (local.places_of({0, index}).size() + shared.places_of({0, 2 * index}).size()) *
           options.width;
  }
  [[nodiscard]] std::vector<std::span<float>> own_parts() {
    std::vector<std::span<float>> parts;
    for (std::size_t index = own.begin; index < own.end; ++index)
      parts.insert(parts.end(), {block(index).values(), slice(2 * index).values(),
                                 slice(2 * index + 1).values()});
    return parts;
  }

  void fill_replicas() {
    const Range places = shared.places_of({2 * own.begin, 2 * own.end});
    const std::span<float> values = replica.view().slice(places.begin, places.size()).values();
    std::ranges::copy(context.cluster().concatenate(std::vector(values.begin(), values.end())),
                      replica.values().begin());
  }

  SparseRows<Sample> samples;
  SparseRows<Sample> held_out;
  SparseRows<detail::Ticket> tickets;
  Buffer<float> saved;
  std::size_t sent_bytes = 0;
};

SharedModel::SharedModel(Context& context, const Options& options, std::span<const Sample> samples,
                         const Start& start, std::span<const Sample> held_out) {
  check(context.cluster(), options, {samples, held_out});
  state_ = std::make_unique<State>(context, options, samples);
  state_->samples = state_->arrange(samples);
  state_->held_out = state_->arrange(held_out);
  if (options.sync == Sync::locking) state_->tickets = issue_tickets(*state_, state_->samples);
  context.cluster().together([&] { state_->start_rows(start); });
}

SharedModel::~SharedModel() = default;

void SharedModel::sweep(const Update& update, const Progress& progress) {
  State& state = *state_;
  state.saved = {};
  if (state.rotates()) {
    state.sent_bytes += state.rotate(state.samples, update, progress);
  } else if (state.options.sync == Sync::locking) {
    state.sent_bytes += sweep_with_locks(state, state.samples, state.tickets, update);
  } else {
    state.sent_bytes += sweep_in_rounds(state, state.samples, update);
  }
}

void SharedModel::visit_held_out(const Update& look) {
  State& state = *state_;
  if (state.rotates()) {
    state.rotate(state.held_out, look, {});
    return;
  }
  state.context.cluster().together([&] {
    state.context.threads().for_each(state.own.size(), [&](std::size_t block, std::size_t thread) {
      look(state.held_out.row(block), state.block(state.own.begin + block), state.replica.view(),
           thread);
    });
  });
}

Matrix<float> SharedModel::share(Kind kind) const {
  State& state = *state_;
  Cluster& cluster = state.context.cluster();
  const bool is_local = kind == Kind::local;
  const detail::ShuffledRows& order = is_local ? state.local : state.shared;
  const Range wanted = even_share(order.size(), cluster.rank(), cluster.size());
  Matrix<float> rows(wanted.size(), state.options.width, state.context.memory());
  const std::vector<std::size_t> ends = cluster.allgather(wanted.end);
  std::vector<ByteWriter> writers(cluster.size());
  const std::size_t per_block = is_local ? 1 : 2;
  for (std::size_t part = per_block * state.own.begin; part < per_block * state.own.end; ++part) {
    const MatrixView<float> values = is_local ? state.block(part) : state.slice(part);
    for (std::size_t index = 0; index < values.rows(); ++index) {
      const std::size_t row = order.row_at(order.places_of(part).begin + index);
      if (wanted.contains(row)) {
        std::ranges::copy(values.row(index), rows.row(row - wanted.begin).begin());
        continue;
      }
      ByteWriter& writer = writers[std::ranges::upper_bound(ends, row) - ends.begin()];
      writer.write(row);
      writer.append(std::as_bytes(values.row(index)));
    }
  }
  for (const Bytes& parcel : detail::exchange(cluster, writers)) {
    for (ByteReader reader(parcel); !reader.done();)
      reader.fill(std::as_writable_bytes(rows.row(reader.read<std::size_t>() - wanted.begin)));
  }
  return rows;
}

std::size_t SharedModel::sent_bytes() const { return state_->sent_bytes; }

void SharedModel::save(StateWriter& writer) const {
  State& state = *state_;
  state.saved =
      Buffer<float>(state.floats_before(state.own.end) - state.floats_before(state.own.begin),
                    state.context.memory());
  float* next = state.saved.data();
  for (const std::span<float> part : state.own_parts()) next = std::ranges::copy(part, next).out;
  writer.rows = std::as_bytes(std::span(state.saved));
}

void SharedModel::restore(StateReader& reader) {
  State& state = *state_;
  const std::size_t first = state.floats_before(state.own.begin);
  Buffer<float> saved(state.floats_before(state.own.end) - first, state.context.memory());
  reader.fetch_rows(first * sizeof(float), std::as_writable_bytes(std::span(saved)));
  ByteReader rest(std::as_bytes(std::span(saved)));
  for (const std::span<float> part : state.own_parts()) rest.fill(std::as_writable_bytes(part));
  if (!state.rotates()) state.fill_replicas();
}
}  // namespace whorl
