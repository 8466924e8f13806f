#include "whorl/runtime/checkpoint.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "whorl/core/simd.hpp"
#include "whorl/runtime/checkpoint_folder.hpp"
#include "whorl/runtime/stop_signals.hpp"

namespace whorl {
namespace {
using Clock = std::chrono::steady_clock;
constexpr int checkpoint_version = 1;

struct Header {
  int version = checkpoint_version;
  Checkpoint::Facts facts;
  std::size_t steps = 0;
  std::string simd;
  std::set<std::string> states;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Header, version, facts, steps, simd, states)

Header parse_header(const std::string& text, const std::string& folder) {
  try {
    const auto header = nlohmann::json::parse(text);
    if (header.at("version") <= checkpoint_version) return header;
  } catch (const nlohmann::json::exception&) {
    throw Error(fmt::format("the checkpoint in {} has a header that makes no sense", folder));
  }
  throw Error(
      fmt::format("a newer version of Whorl wrote the checkpoint in {}: upgrade Whorl", folder));
}

std::vector<std::string> differences(Checkpoint::Facts stored, Checkpoint::Facts present) {
  for (const auto& fact : present) stored.try_emplace(fact.first, "not given");
  std::vector<std::string> found;
  for (const auto& [name, was] : stored) {
    const std::string& is = present.try_emplace(name, "not given").first->second;
    if (was != is) found.push_back(fmt::format("{} was {} and is now {}", name, was, is));
  }
  return found;
}

void go_on_with_simd(std::string_view stored, Observer& observer) {
  for (auto level = static_cast<int>(active_simd()); level >= 0; --level) {
    if (name(static_cast<Simd>(level)) == stored) return use_simd(static_cast<Simd>(level));
  }
  observer.warning(fmt::format(
      "the checkpoint was computed with {}, and this run has {}, so the last digits may differ",
      stored, name(active_simd())));
}
}  // namespace

struct Checkpoint::State {
  struct Frozen {
    Bytes shared;
    Bytes rows;
  };

  std::optional<detail::CheckpointFolder> folder;  // On the root.
  std::optional<Container> stored;                 // On the root, until all of it is restored.
  Header header;                                   // Its states are those not yet restored.
  bool has_facts = false;
  bool is_identified = false;
  std::map<std::string, std::function<void(StateWriter&)>> kept;
  std::map<std::string, Frozen> frozen;
  std::optional<detail::StopSignals> signals;  // While anything is kept.
  bool is_saved = true;
  Clock::time_point last_save = Clock::now();
};

Checkpoint::Checkpoint(Cluster& cluster, Observer& observer, CheckpointOptions options)
    : cluster_(cluster),
      observer_(observer),
      options_(std::move(options)),
      state_(std::make_unique<State>()) {
  if (std::isnan(options_.every_seconds) || options_.every_seconds < 0) {
    throw UsageError("the time between checkpoints must be a number from 0 up");
  }
  if (!is_on()) return;
  std::string header;
  cluster_.together([&] {
    if (!cluster_.is_root()) return;
    state_->stored = state_->folder.emplace(options_.folder).open_newest(observer_);
    if (!state_->stored) return;
    header = state_->stored->has("checkpoint") ? state_->stored->text("checkpoint") : "null";
  });
  cluster_.broadcast(header);
  if (header.empty()) return;
  state_->header = parse_header(header, options_.folder);
  exists_ = state_->has_facts = true;
  resumed_steps_ = state_->header.steps;
}

Checkpoint::~Checkpoint() = default;

void Checkpoint::identify(const Facts& facts, bool same_on_any_simd) {
  if (!is_on()) return;
  const auto found = differences(state_->header.facts, facts);
  if (state_->has_facts && !found.empty()) {
    throw InputError(fmt::format(
        "the checkpoint in {} belongs to another run: {}; delete it, or name another folder",
        options_.folder, fmt::join(found, ", ")));
  }
  if (state_->has_facts && !state_->is_identified) {
    observer_.note(fmt::format("resuming from the checkpoint in {}, after step {}", options_.folder,
                               resumed_steps_));
    if (!same_on_any_simd) go_on_with_simd(state_->header.simd, observer_);
  }
  state_->header.facts = facts;
  state_->has_facts = state_->is_identified = true;
}

bool Checkpoint::has(const std::string& name) const { return state_->header.states.contains(name); }

void Checkpoint::forget(const std::string& name) { state_->frozen.erase(name); }

std::string Checkpoint::unused_name(std::string_view name) const {
  std::string unused(name);
  for (int number = 2; state_->kept.contains(unused) || state_->frozen.contains(unused); ++number) {
    unused = fmt::format("{} {}", name, number);
  }
  return unused;
}

void Checkpoint::attach(const std::string& name, std::function<void(StateWriter&)> save_values,
                        const std::function<void(StateReader&)>& restore_values) {
  if (!is_on()) return;
  if (!state_->is_identified) identify({});
  if (state_->header.states.erase(name) > 0) {
    Bytes shared;
    std::span<const std::byte> rows;
    cluster_.together([&] {
      if (!cluster_.is_root()) return;
      const auto section = state_->stored->section("shared/" + name);
      shared.assign(section.begin(), section.end());
      rows = state_->stored->section("rows/" + name);
    });
    cluster_.broadcast_bytes(shared, 0);
    StateReader reader(shared);
    reader.fetch_rows = std::bind_front(&Cluster::fetch_from_root, &cluster_, rows);
    restore_values(reader);
    if (!reader.done()) {
      throw Error(fmt::format("the checkpoint in {} holds another kind of model", options_.folder));
    }
    if (state_->header.states.empty()) state_->stored.reset();
  }
  state_->kept[name] = std::move(save_values);
  if (!state_->signals) state_->signals.emplace();
}

void Checkpoint::freeze(const std::string& name) {
  if (!is_on()) return;
  StateWriter writer;
  state_->kept.at(name)(writer);
  state_->frozen[name] = {writer.take(), Bytes(writer.rows.begin(), writer.rows.end())};
}

void Checkpoint::release(const std::string& name) {
  state_->kept.erase(name);
  if (state_->kept.empty()) state_->signals.reset();
}

void Checkpoint::count_step(std::size_t steps) {
  state_->header.steps += steps;
  save_after(options_.every_seconds);
}

void Checkpoint::take_back(std::size_t steps) {
  resumed_steps_ -= steps;
  state_->header.steps -= steps;
}

void Checkpoint::count_work() { save_after(std::max(options_.every_seconds, 10.0)); }

void Checkpoint::save_after(double seconds) {
  if (!is_on()) return;
  state_->is_saved = false;
  const bool is_due =
      std::chrono::duration<double>(Clock::now() - state_->last_save).count() >= seconds;
  if (cluster_.allreduce(is_due ? 1 : 0, Max{}) == 1) save();
}

void Checkpoint::save() {
  if (state_->is_saved) return;
  const auto start = Clock::now();
  OutputFile file(cluster_, state_->folder ? state_->folder->next_path() : "");
  ContainerWriter container(cluster_, file);
  Header header = state_->header;
  header.simd = name(active_simd());
  header.states.clear();
  const auto add = [&](const std::string& name, const Bytes& shared,
                       std::span<const std::byte> rows) {
    if (!header.states.insert(name).second) return;
    container.add("shared/" + name, shared);
    container.add_shares("rows/" + name, rows);
  };
  for (const auto& [name, save_values] : state_->kept) {
    StateWriter writer;
    save_values(writer);
    add(name, writer.take(), writer.rows);
  }
  for (const auto& [name, frozen] : state_->frozen) add(name, frozen.shared, frozen.rows);
  const std::string text = nlohmann::json(header).dump();
  container.add("checkpoint", std::as_bytes(std::span(text)));
  container.finish();
  OutputFile::commit(cluster_, {&file});
  cluster_.together([&] {
    if (state_->folder) state_->folder->advance();
  });
  exists_ = state_->is_saved = true;
  state_->last_save = Clock::now();
  charge(start);
}
}  // namespace whorl
