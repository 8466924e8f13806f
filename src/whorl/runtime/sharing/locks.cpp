// Sync::locking. The samples stand in one order, by their place in their block and then by block.
// A row's lock is granted in that order, and the grant carries the row straight to the next rank.
#include <atomic>
#include <numeric>

#include "whorl/runtime/group_rows.hpp"
#include "whorl/runtime/sharing/layout.hpp"

namespace whorl::detail {
namespace {
struct Request {
  std::size_t sample = 0;
  std::size_t block = 0;
  auto operator<=>(const Request&) const = default;
};

class LockedSweep {
 public:
  LockedSweep(SharedRows& model, const SparseRows<Sample>& blocks,
              const SparseRows<Ticket>& tickets)
      : model_(model),
        cluster_(model.context.cluster()),
        blocks_(blocks),
        tickets_(tickets),
        granted_(model.options.shared_rows),
        done_(blocks.rows()),
        released_(blocks.rows()) {}

  std::size_t run(const SharedModel::Update& update) {
    for (std::size_t left = 1; left > 0;) {
      cluster_.together([&] {
        for (std::size_t before = SIZE_MAX; before != waiting();) {
          before = waiting();
          model_.context.threads().for_each(
              blocks_.rows(),
              [&](std::size_t block, std::size_t thread) { advance(block, update, thread); });
        }
      });
      pass_on();
      left = cluster_.allreduce(waiting(), Sum{});
    }
    return sent_bytes_;
  }

 private:
  [[nodiscard]] std::size_t waiting() const {
    return blocks_.entries().size() - std::reduce(done_.begin(), done_.end());
  }

  void advance(std::size_t block, const SharedModel::Update& update, std::size_t thread) {
    const std::span<const Sample> samples = blocks_.row(block);
    std::size_t next = done_[block];
    for (; next < samples.size(); ++next) {
      const Ticket& ticket = tickets_.row(block)[next];
      std::atomic<std::size_t>& lock = granted_[samples[next].shared_row];
      if (lock.load(std::memory_order_acquire) != ticket.turn) break;
      update(samples.subspan(next, 1), model_.block(model_.own.begin + block),
             model_.replica.view(), thread);
      if (ticket.next_rank == cluster_.rank()) {
        lock.store(ticket.turn + 1, std::memory_order_release);
      } else {
        released_[block].push_back(next);
      }
    }
    done_[block] = next;
  }

  /// A row that nobody waits for goes to all, so that each rank ends with the whole model.
  void pass_on() {
    std::vector<ByteWriter> writers(cluster_.size());
    for (std::size_t block = 0; block < blocks_.rows(); ++block) {
      for (const std::size_t sample : std::exchange(released_[block], {})) {
        const Ticket& ticket = tickets_.row(block)[sample];
        const std::uint32_t row = blocks_.row(block)[sample].shared_row;
        for (std::size_t rank = 0; rank < cluster_.size(); ++rank) {
          if (rank == cluster_.rank() ||
              (ticket.next_rank != rank && ticket.next_rank != Ticket::nobody))
            continue;
          writers[rank].write(row);
          writers[rank].write(ticket.turn + 1);
          writers[rank].append(std::as_bytes(model_.replica.row(row)));
        }
      }
    }
    std::vector<Bytes> parcels;
    for (ByteWriter& writer : writers) sent_bytes_ += parcels.emplace_back(writer.take()).size();
    for (const Bytes& parcel : cluster_.exchange(std::move(parcels))) {
      for (ByteReader reader(parcel); !reader.done();) {
        const auto row = reader.read<std::uint32_t>();
        granted_[row] = reader.read<std::size_t>();
        reader.fill(std::as_writable_bytes(model_.replica.row(row)));
      }
    }
  }

  SharedRows& model_;
  Cluster& cluster_;
  const SparseRows<Sample>& blocks_;
  const SparseRows<Ticket>& tickets_;
  std::vector<std::atomic<std::size_t>> granted_;  // The turn that may use each row here.
  std::vector<std::size_t> done_;
  std::vector<std::vector<std::size_t>> released_;
  std::size_t sent_bytes_ = 0;
};
}  // namespace

SparseRows<Ticket> issue_tickets(const SharedRows& rows, const SparseRows<Sample>& blocks) {
  Context& context = rows.context;
  const Range own_rows =
      even_share(rows.options.shared_rows, context.cluster().rank(), context.cluster().size());
  const auto queues = group_rows<Request>(
      context, own_rows, blocks.rows(), [&](std::size_t block, const auto& emit) {
        for (std::size_t sample = 0; sample < blocks.row(block).size(); ++sample)
          emit(blocks.row(block)[sample].shared_row, Request{sample, rows.own.begin + block});
      });
  return group_rows<Ticket>(
      context, rows.own, queues.rows(),
      [&](std::size_t row, const auto& emit) {
        const std::span<const Request> queue = queues.row(row);
        for (std::size_t turn = 0; turn < queue.size(); ++turn) {
          Ticket ticket{queue[turn].sample, turn};
          if (turn + 1 < queue.size())
            ticket.next_rank = static_cast<std::uint32_t>(rows.owner_of(queue[turn + 1].block));
          emit(queue[turn].block, ticket);
        }
      },
      [](const Ticket& one, const Ticket& other) { return one.sample < other.sample; });
}

std::size_t sweep_with_locks(SharedRows& rows, const SparseRows<Sample>& blocks,
                             const SparseRows<Ticket>& tickets, const SharedModel::Update& update) {
  return LockedSweep(rows, blocks, tickets).run(update);
}
}  // namespace whorl::detail
