// In the journal, each run of morsels is some parcels of rows and then its places. Only that last
// entry has an input_sum, which is their number.
#include "whorl/sql/execute/logbook.hpp"

#include <fmt/format.h>

#include "whorl/core/hash.hpp"

namespace whorl::sql {
namespace {
/// Raise it when a plan's morsels, or the rows or states that they leave, change.
constexpr int layout_version = 1;
constexpr std::size_t bytes_at_once = std::size_t{8} << 20;
}  // namespace

Logbook::Logbook(Context& context, const std::string& plan)
    : context_(context),
      morsels_at_once_(8 * context.cluster().allreduce(context.threads().count(), Sum{})),
      name_(context.checkpoint().unused_name("querying")),
      kept_(context.checkpoint().keep(name_, plan_sum_, saved_morsels_, journal_)) {
  const std::string versioned = fmt::format("{} {}", layout_version, plan);
  const std::uint64_t plan_sum = hash_of(std::as_bytes(std::span(versioned)));
  prefix_ = fmt::format("{} {:016x} ", name_, plan_sum);
  bool resumes = std::exchange(plan_sum_, plan_sum) == plan_sum;
  context.cluster().together([&] {
    if (!context.cluster().is_root()) return;
    journal_.open(context.checkpoint().folder(), name_);
    if (saved_morsels_ == 0) return;
    if (!resumes) {
      context.observer().warning("the query had another plan when it was saved; starting afresh");
    } else if (resumes = is_whole(); !resumes) {
      context.observer().warning(journal_.path() + " is damaged; starting afresh");
    }
  });
  context.cluster().broadcast(resumes);
  if (!resumes) context.checkpoint().take_back(std::exchange(saved_morsels_, 0));
}

// A part of the journal is of no use, as the states that go with it are gone.
bool Logbook::is_whole() const {
  detail::Journal trial;
  trial.open(context_.checkpoint().folder(), name_);
  std::size_t morsels = 0;
  while (morsels < saved_morsels_) {
    const auto entry = trial.read();
    if (!entry) break;
    morsels += entry->input_sum;
  }
  return morsels == saved_morsels_;
}

std::size_t Logbook::advance(Store& store, Range places, std::size_t last_end,
                             const std::function<void(Range)>& work) {
  if (replayed_morsels_ < saved_morsels_) return replay(store, {places.begin, last_end});
  places.end = std::min(places.end, places.begin + morsels_at_once_);
  const std::size_t first_piece = store.pieces();
  work(places);
  record(store, first_piece, places);
  return places.size();
}

std::size_t Logbook::replay(Store& store, Range places) {
  Cluster& cluster = context_.cluster();
  detail::Journal::Entry entry;
  while (true) {
    cluster.together([&] {
      if (!cluster.is_root()) return;
      auto next = journal_.read();
      if (!next) throw Error(journal_.path() + " has changed while it was read");
      entry = std::move(*next);
    });
    cluster.broadcast(entry.input_sum);
    cluster.broadcast(entry.result);
    if (entry.input_sum > 0) break;
    cluster.together([&] { store.receive(entry.result, cluster.rank(), cluster.size()); });
    context_.memory().relax();
  }
  const auto done = from_bytes<Range>(entry.result);
  if (done.begin != places.begin || done.end > places.end)
    throw InputError(fmt::format(
        "the checkpoint in {} doesn't fit the query's steps; delete it, or name another folder",
        context_.checkpoint().folder()));
  replayed_morsels_ += done.size();
  context_.report({"resuming", "morsels", static_cast<double>(replayed_morsels_),
                   static_cast<double>(saved_morsels_)});
  context_.stop_if_asked();
  return done.size();
}

void Logbook::record(const Store& store, std::size_t first_piece, Range places) {
  Cluster& cluster = context_.cluster();
  for (std::size_t next = first_piece; cluster.allreduce(store.pieces() - next, Max{}) > 0;) {
    std::vector<Bytes> parcels(cluster.size());
    parcels.front() = store.pack(next, bytes_at_once / cluster.size());
    parcels = cluster.exchange(std::move(parcels));
    cluster.together([&] {
      for (const Bytes& parcel : parcels) {
        if (!parcel.empty()) journal_.add(0, parcel);
      }
    });
  }
  cluster.together([&] {
    if (cluster.is_root()) journal_.add(places.size(), to_bytes(places));
  });
  replayed_morsels_ = saved_morsels_ += places.size();
  context_.checkpoint().count_step(places.size());
}

void Logbook::finish() {
  context_.checkpoint().save();
  kept_.freeze();
}
}  // namespace whorl::sql
