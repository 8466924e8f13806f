// Output of unknown size is counted, summed and then written, so no two threads write to one place.
#include "whorl/precision/exact_digits.hpp"
#include "whorl/precision/exact_sum.hpp"
#include "whorl/primitives/primitives.cuh"
#include "whorl/sql/device/interpreter.hpp"
#include "whorl/sql/device/kernels.hpp"

namespace whorl::sql::device {
namespace {
template <class Test>
WHORL_PORTABLE std::size_t first_where(std::size_t low, std::size_t high, const Test& test) {
  while (low < high) {
    const std::size_t middle = (low + high) / 2;
    test(middle) ? high = middle : low = middle + 1;
  }
  return low;
}

/// A value that comes before another has no greater word. For a word or a double, it is that of
/// leading_words().
WHORL_PORTABLE std::uint64_t order_word(Held held, const Value& value) {
  constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63;
  if (is_exact(held)) {
    const Wide number = value.as<Wide>();
    return number < INT64_MIN ? 0 : number > INT64_MAX ? UINT64_MAX : value.words[0] ^ sign_bit;
  }
  if (held == Held::text) {
    std::uint64_t word = 0;
    for (std::uint32_t at = 0; at < 8; ++at)
      word = word << 8 | (at < value.size() ? value.letters()[at] : 0);
    return word;
  }
  const auto bits = std::bit_cast<std::uint64_t>(value.term(0) + 0.0);
  return is_nan(value.term(0)) ? UINT64_MAX : (bits & sign_bit) != 0 ? ~bits : bits | sign_bit;
}

/// Calls take(build row) for each partner in turn, while it returns true.
template <class Take>
WHORL_PORTABLE void for_partners(const Probe& probe, std::size_t row, const Take& take) {
  const std::uint64_t hash = hash_row(probe.keys.data(), probe.keys.size(), row);
  const std::size_t* const bucket = probe.directory + (hash >> (64 - probe.bits));
  const std::size_t found =
      first_where(bucket[0], bucket[1], [&](std::size_t at) { return probe.hashes[at] >= hash; });
  if (found == bucket[1] || probe.hashes[found] != hash) return;
  std::size_t low = probe.starts[probe.runs[found]];
  std::size_t high = probe.starts[probe.runs[found] + 1];
  for (const Probe::Bound& bound : probe.bounds) {
    const Value value = load(bound.values, row);
    if (value.is_null) return;
    const std::uint64_t word = order_word(bound.values.held, value);
    (bound.is_lower ? low : high) = first_where(low, high, [&](std::size_t at) {
      return bound.is_lower ? bound.envelope[at] >= word : bound.envelope[at] > word;
    });
  }
  for (; low < high; ++low) {
    if (evaluate(probe.condition, row, static_cast<std::uint32_t>(low)).is_true() &&
        !take(static_cast<std::uint32_t>(low)))
      return;
  }
}

struct Project {
  WHORL_PORTABLE void operator()(std::size_t row) const {
    store(evaluate(machine, row), held, row, values, nulls);
  }
  Machine machine;
  Held held;
  void* values;
  std::uint8_t* nulls;
};

struct IsSet {
  WHORL_PORTABLE bool operator()(std::size_t row) const { return flags[row] != 0; }
  const std::uint8_t* flags;
};

struct Gather {
  WHORL_PORTABLE void operator()(std::size_t at) const {
    store(rows[at] == no_row ? Value{{}, true} : load(from, rows[at]), from.held, at, values,
          nulls);
  }
  Cells from;
  const std::uint32_t* rows;
  void* values;
  std::uint8_t* nulls;
};

struct LeadingWord {
  [[nodiscard]] WHORL_PORTABLE std::uint64_t of(std::size_t row) const {
    const Value value = load(key, row);
    return value.is_null ? of_null : order_word(key.held, value) ^ flip;
  }
  WHORL_PORTABLE void operator()(std::size_t row) const { words[row] = of(row); }
  Cells key;
  std::uint64_t flip;
  std::uint64_t of_null;
  std::uint64_t* words;
};

struct FlagUpTo {
  WHORL_PORTABLE void operator()(std::size_t row) const {
    flags[row] = word.of(row) <= *last ? 1 : 0;
  }
  LeadingWord word;
  const std::uint64_t* last;
  std::uint8_t* flags;
};

struct Hash {
  WHORL_PORTABLE void operator()(std::size_t at) const {
    hashes[at] = hash_row(keys.data(), keys.size(), rows != nullptr ? rows[at] : at);
    places[at] = static_cast<std::uint32_t>(at);
  }
  std::span<const Cells> keys;
  const std::uint32_t* rows;
  std::uint64_t* hashes;
  std::uint32_t* places;
};

struct FirstBits {
  WHORL_PORTABLE std::uint64_t operator()(std::uint64_t hash) const { return hash >> (64 - bits); }
  int bits;
};

struct RequireDistinct {
  WHORL_PORTABLE void operator()(std::size_t at) const {
    if (at > 0 && hashes[at] == hashes[at - 1]) *trouble = 1;
  }
  const std::uint64_t* hashes;
  std::uint32_t* trouble;
};

struct CountPairs {
  WHORL_PORTABLE void operator()(std::size_t row) const {
    std::uint64_t count = 0;
    for_partners(probe, row, [&](std::uint32_t partner) {
      if (has_partner != nullptr) has_partner[partner] = 1;
      ++count;
      return probe.yield != Probe::Yield::one_at_most;
    });
    counts[row] = count == 0 && probe.yield == Probe::Yield::pairs_or_lone ? 1 : count;
  }
  Probe probe;
  std::uint64_t* counts;
  std::uint8_t* has_partner;
};

struct WritePairs {
  WHORL_PORTABLE void operator()(std::size_t row) const {
    const std::size_t start = row == 0 ? 0 : ends[row - 1];
    if (ends[row] <= first || start == ends[row] || start >= end) return;
    std::size_t next = start;
    const auto write = [&](std::uint32_t partner) {
      if (next >= first)
        probes[next - first] = static_cast<std::uint32_t>(row), builds[next - first] = partner;
      ++next;
      return next < end && next < ends[row];
    };
    for_partners(probe, row, write);
    if (next == start) write(no_row);
  }
  Probe probe;
  const std::uint64_t* ends;
  std::size_t first;
  std::size_t end;
  std::uint32_t* probes;
  std::uint32_t* builds;
};

struct FlagYields {
  WHORL_PORTABLE void operator()(std::size_t row) const {
    flags[row] = (ends[row] > (row == 0 ? 0 : ends[row - 1])) == wanted ? 1 : 0;
  }
  const std::uint64_t* ends;
  bool wanted;
  std::uint8_t* flags;
};

struct MarkStarts {
  WHORL_PORTABLE void operator()(std::size_t at) const {
    starts[at] = at > 0 && hashes[at] != hashes[at - 1] ? 1 : 0;
    if (at == 0 || starts[at] == 1) return;
    for (const Cells& key : keys) {
      if (!are_same(key.held, load(key, rows[at]), load(key, rows[at - 1]))) *trouble = 1;
    }
  }
  std::span<const Cells> keys;
  const std::uint64_t* hashes;
  const std::uint32_t* rows;
  std::uint32_t* starts;
  std::uint32_t* trouble;
};

struct Term {
  WHORL_PORTABLE void operator()(std::size_t at) const {
    const Value value = cells.values != nullptr ? load(cells, rows[at]) : Value{};
    terms[at] = {adds ? value.as<Wide>() : 0, value.is_null ? 0 : 1};
    if (!is_within(terms[at].sum, Wide{1} << 95)) *trouble = 1, terms[at].sum = 0;
  }
  Cells cells;
  const std::uint32_t* rows;
  bool adds;
  Total* terms;
  std::uint32_t* trouble;
};

struct AddTotals {
  WHORL_PORTABLE Total operator()(const Total& one, const Total& other) const {
    return {one.sum + other.sum, one.count + other.count};
  }
};

struct Better {
  WHORL_PORTABLE std::uint32_t operator()(std::uint32_t earlier, std::uint32_t later) const {
    if (cells.values == nullptr) return earlier;
    const Value one = load(cells, earlier);
    const Value other = load(cells, later);
    return one.is_null || (!other.is_null && sign != 0 && compare(cells.held, other, one) == sign)
               ? later
               : earlier;
  }
  Cells cells;
  int sign;
};

struct Spread {
  WHORL_PORTABLE void operator()(std::size_t at) const {
    const double value = load(cells, rows[at]).term(term);
    if (!is_finite(value)) *trouble = 1;
    std::size_t next = 3 * at;
    whorl::detail::spread_term(value, ExactSum::lowest_exponent,
                               [&](unsigned digit, std::int64_t amount) {
                                 keys[next] = std::uint64_t{groups[at]} << 8 | digit;
                                 amounts[next++] = amount;
                               });
  }
  Cells cells;
  std::size_t term;
  const std::uint32_t* rows;
  const std::uint32_t* groups;
  std::uint64_t* keys;
  std::int64_t* amounts;
  std::uint32_t* trouble;
};

class CudaKernels final : public Kernels {
 public:
  explicit CudaKernels(Gpu& gpu) : gpu_(gpu) {}

  void project(const Machine& machine, std::size_t rows, Held held, void* values,
               std::uint8_t* nulls) override {
    primitives::for_each(gpu_, rows, Project{machine, held, values, nulls});
  }

  std::size_t compact(const std::uint8_t* flags, const Numbers& kept) override {
    return primitives::compact_indices(gpu_, kept.size(), kept, IsSet{flags});
  }

  void gather(Cells from, RowNumbers rows, void* values, std::uint8_t* nulls) override {
    primitives::for_each(gpu_, rows.size(), Gather{from, rows.data(), values, nulls});
  }

  void flag_first(Cells key, bool descends, bool has_nulls_first, std::size_t wanted,
                  const GpuBuffer<std::uint8_t>& flags) override {
    const Words words(gpu_, flags.size());
    const LeadingWord word{key, descends ? UINT64_MAX : 0, has_nulls_first ? 0 : UINT64_MAX,
                           words.data()};
    primitives::for_each(gpu_, words.size(), word);
    primitives::sort(gpu_, words);
    primitives::for_each(gpu_, words.size(),
                         FlagUpTo{word, words.data() + wanted - 1, flags.data()});
  }

  RunIndex index(std::span<const Cells> keys, RowNumbers firsts, std::uint32_t* trouble) override {
    const std::size_t count = firsts.size();
    RunIndex built{{gpu_, count},
                   {gpu_, count},
                   {},
                   std::clamp(static_cast<int>(std::bit_width(count)) - 2, 1, 16)};
    const Words sorted(gpu_, count);
    primitives::for_each(gpu_, count, Hash{keys, firsts.data(), sorted.data(), built.runs.data()});
    primitives::sort_pairs(gpu_, sorted, built.runs);
    primitives::for_each(gpu_, count, RequireDistinct{sorted.data(), trouble});
    built.directory =
        to_gpu(gpu_, primitives::split(gpu_, sorted, built.hashes, std::size_t{1} << built.bits,
                                       FirstBits{built.bits}));
    return built;
  }

  std::size_t count_pairs(const Probe& probe, const Words& ends,
                          std::uint8_t* has_partner) override {
    primitives::for_each(gpu_, ends.size(), CountPairs{probe, ends.data(), has_partner});
    return primitives::inclusive_scan(gpu_, ends, ends);
  }

  void write_pairs(const Probe& probe, const Words& ends, std::size_t first, const Numbers& probes,
                   const Numbers& builds) override {
    primitives::for_each(
        gpu_, ends.size(),
        WritePairs{probe, ends.data(), first, first + probes.size(), probes.data(), builds.data()});
  }

  void flag_yields(const Words& ends, bool wanted, std::uint8_t* flags) override {
    primitives::for_each(gpu_, ends.size(), FlagYields{ends.data(), wanted, flags});
  }

  Groups group(std::span<const Cells> keys, std::size_t rows, std::uint32_t* trouble) override {
    Groups groups{{gpu_, rows}, {gpu_, rows}};
    const Words hashes(gpu_, rows);
    primitives::for_each(gpu_, rows, Hash{keys, nullptr, hashes.data(), groups.rows.data()});
    if (!keys.empty()) primitives::sort_pairs(gpu_, hashes, groups.rows);
    primitives::for_each(
        gpu_, rows,
        MarkStarts{keys, hashes.data(), groups.rows.data(), groups.numbers.data(), trouble});
    primitives::inclusive_scan(gpu_, groups.numbers, groups.numbers);
    groups.firsts = pick(groups, {}, 0);
    return groups;
  }

  std::vector<Total> total(const Groups& groups, Cells cells, bool adds,
                           std::uint32_t* trouble) override {
    const std::size_t rows = groups.rows.size();
    const GpuBuffer<Total> terms(gpu_, rows);
    const GpuBuffer<Total> totals(gpu_, rows);
    primitives::for_each(gpu_, rows, Term{cells, groups.rows.data(), adds, terms.data(), trouble});
    return to_host(
        gpu_, totals.first(primitives::reduce_by_key(gpu_, groups.numbers, terms,
                                                     Numbers(gpu_, rows), totals, AddTotals{})));
  }

  Numbers pick(const Groups& groups, Cells cells, int sign) override {
    const Numbers best(gpu_, groups.rows.size());
    Numbers picked(
        gpu_, primitives::reduce_by_key(gpu_, groups.numbers, groups.rows,
                                        Numbers(gpu_, best.size()), best, Better{cells, sign}));
    gpu_.copy(best.data(), picked.data(), picked.size() * sizeof(std::uint32_t));
    return picked;
  }

  Digits add_exactly(const Groups& groups, Cells cells, std::size_t term,
                     std::uint32_t* trouble) override {
    const std::size_t count = 3 * groups.rows.size();
    const Words keys(gpu_, count);
    const GpuBuffer<std::int64_t> amounts(gpu_, count);
    primitives::for_each(gpu_, count / 3,
                         Spread{cells, term, groups.rows.data(), groups.numbers.data(), keys.data(),
                                amounts.data(), trouble});
    primitives::sort_pairs(gpu_, keys, amounts);
    const Words distinct(gpu_, count);
    const GpuBuffer<std::int64_t> sums(gpu_, count);
    const std::size_t found = primitives::reduce_by_key(gpu_, keys, amounts, distinct, sums);
    return {to_host(gpu_, distinct.first(found)), to_host(gpu_, sums.first(found))};
  }

 private:
  Gpu& gpu_;
};
}  // namespace

std::unique_ptr<Kernels> make_kernels(Gpu& gpu) { return std::make_unique<CudaKernels>(gpu); }
}  // namespace whorl::sql::device
