#pragma once
#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "whorl/cluster/cluster.hpp"
#include "whorl/core/observer.hpp"

namespace whorl {
struct CheckpointOptions {
  std::string folder;         ///< Empty: no checkpoints.
  double every_seconds = 60;  ///< 0 saves after every step.
};

/// Takes a piece of state: values that all ranks have alike, and rows that are divided among them.
struct StateWriter : ByteWriter {
  /// This rank's rows, which must stay in place. All ranks' are joined in rank order.
  std::span<const std::byte> rows;
};

/// Gives it back, on any number of ranks.
struct StateReader : ByteReader {
  using ByteReader::ByteReader;
  /// Collective. Fills its second argument with the joined rows, from a byte offset on.
  std::function<void(std::size_t, std::span<std::byte>)> fetch_rows;
};

/// Saves a run's progress now and then, and on SIGINT, SIGTERM or SIGUSR1, and gives it back to the
/// next run. repeat(), iterate() and map_reduce() use it by themselves. Without a folder it does
/// nothing. Only the root touches the folder, and all members that aren't const are collective.
class Checkpoint {
 public:
  /// Names and values of all that shapes the result: the options, and fingerprint() of the data.
  using Facts = std::map<std::string, std::string>;

  /// Finds the newest good checkpoint. Throws Error if the folder can't be used.
  Checkpoint(Cluster& cluster, Observer& observer, CheckpointOptions options);
  ~Checkpoint();

  [[nodiscard]] bool is_on() const { return !options_.folder.empty(); }
  [[nodiscard]] const std::string& folder() const { return options_.folder; }
  /// Whether the folder holds a checkpoint, of this run or an earlier one.
  [[nodiscard]] bool exists() const { return exists_; }
  /// How many steps the runs before this one have done.
  [[nodiscard]] std::size_t resumed_steps() const { return resumed_steps_; }

  /// The time that this run has spent on saving and on fingerprints.
  [[nodiscard]] double spent_seconds() const { return spent_seconds_; }
  /// Adds the time since `start` to that. Not collective.
  void charge(std::chrono::steady_clock::time_point start) {
    spent_seconds_ +=
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  /// Call it before the first loop. Throws InputError, which names the differences, if the
  /// checkpoint has other facts. Unless `same_on_any_simd`, the run goes on with the stored
  /// instruction set.
  void identify(const Facts& facts, bool same_on_any_simd = false);

  /// While it lives, a value is part of every checkpoint.
  class [[nodiscard]] Kept {
   public:
    Kept(Checkpoint& checkpoint, std::string name)
        : checkpoint_(checkpoint), name_(std::move(name)) {}
    Kept(const Kept&) = delete;
    Kept& operator=(const Kept&) = delete;
    ~Kept() { checkpoint_.release(name_); }
    /// Leaves the value as it now is in later checkpoints too, until forget().
    void freeze() const { checkpoint_.freeze(name_); }

   private:
    Checkpoint& checkpoint_;
    std::string name_;
  };

  /// Gives `values` what the checkpoint has under `name`, if anything, and keeps them from now on.
  /// Each is something that core/bytes.hpp serialises, the same on all ranks; or one of them has
  /// `void save(StateWriter&) const` and `void restore(StateReader&)`.
  template <class... Values>
  Kept keep(const std::string& name, Values&... values) {
    attach(
        name, [&](StateWriter& writer) { (save(writer, values), ...); },
        [&](StateReader& reader) { (restore(reader, values), ...); });
    return {*this, name};
  }
  /// Whether keep() would find something.
  [[nodiscard]] bool has(const std::string& name) const;
  void forget(const std::string& name);
  /// `name`, or if that is kept or frozen already, `name` with a number.
  [[nodiscard]] std::string unused_name(std::string_view name) const;

  /// Says that the kept values have advanced by so many steps, and saves them if it is time.
  void count_step(std::size_t steps = 1);
  /// Says that so many of the resumed steps must be done again.
  void take_back(std::size_t steps);
  /// As count_step(), for work that is no step, and too small to be saved each time.
  void count_work();
  /// Saves the kept values unless they are saved already.
  void save();

 private:
  struct State;

  template <class Value>
  static void save(StateWriter& writer, const Value& value) {
    if constexpr (requires { value.save(writer); }) {
      value.save(writer);
    } else {
      writer.write(value);
    }
  }
  template <class Value>
  static void restore(StateReader& reader, Value& value) {
    if constexpr (requires { value.restore(reader); }) {
      value.restore(reader);
    } else {
      value = reader.read<Value>();
    }
  }

  void attach(const std::string& name, std::function<void(StateWriter&)> save_values,
              const std::function<void(StateReader&)>& restore_values);
  void freeze(const std::string& name);
  void release(const std::string& name);
  void save_after(double seconds);

  Cluster& cluster_;
  Observer& observer_;
  CheckpointOptions options_;
  bool exists_ = false;
  std::size_t resumed_steps_ = 0;
  double spent_seconds_ = 0;
  std::unique_ptr<State> state_;
};
}  // namespace whorl
