#include "whorl/elastic/calls.hpp"

#include <fmt/format.h>

namespace whorl::elastic {
namespace {
using sequence::Nucleotides;
using sequence::Residues;

// Each lists what travels of a type. The bindings stop compiling when it gains a member.

void members(auto& each, kmeans::Options& options) {
  auto& [clusters, iterations, tolerance, restarts, seed, metric, centers, for_ranks, for_reports] =
      options;
  each(clusters, iterations, tolerance, restarts, seed, metric, centers);
}

void members(auto& each, mds::Options& options) {
  auto& [dims, iterations, tolerance, sample, neighbours, is_sammon, anneals, at_random, seed,
         start, for_reports] = options;
  each(dims, iterations, tolerance, sample, neighbours, is_sammon, anneals, at_random, seed, start);
}

void members(auto& each, search::Options& options) {
  auto& [task, evalue, dust, word_size, reward, penalty, open, extend, strand, identity, coverage,
         subjects, hits, blocks, topology, matrix, adjustment, threshold, window, seg, soft] =
      options;
  each(task, evalue, dust, word_size, reward, penalty, open, extend, strand, identity, coverage,
       subjects, hits, blocks, topology, matrix, adjustment, threshold, window, seg, soft);
}

void members(auto& each, pairwise::Options& options) {
  auto& [mode, matrix, match, mismatch, open, extend, detail] = options;
  each(mode, matrix, match, mismatch, open, extend, detail);
}

void members(auto& each, mds::Data& data) {
  auto& [rows, are_distances, weights, names] = data;
  each(rows, are_distances, weights, names);
}

void members(auto& each, sequence::Records::Index& index) {
  each(index.ends, index.title_ends, index.titles);
}
void members(auto& each, Nucleotides::Parts& all) { each(all.words, all.ambiguities, all.index); }
void members(auto& each, Residues::Parts& all) { each(all.residues, all.index); }
void members(auto& each, KMeansCall& call) { each(call.points, call.options, call.weights); }
void members(auto& each, MdsCall& call) { each(call.data, call.options, call.simd); }
void members(auto& each, PairwiseCall& call) { each(call.queries, call.targets, call.options); }
template <class Sequences>
void members(auto& each, SearchCall<Sequences>& call) {
  each(call.queries, call.database, call.options);
}

template <class T>
concept Plain = std::is_scalar_v<T> || std::is_same_v<T, std::string>;

class Packer {
 public:
  explicit Packer(const Memory& memory) : memory_(memory) {}

  void operator()(auto&... values) { (add(values), ...); }
  [[nodiscard]] PackedCall finish() { return {writer_.take(), std::move(inputs_)}; }

 private:
  template <class T>
  void add(T& value) {
    if constexpr (Plain<T>) {
      writer_.write(value);
    } else {
      members(*this, value);
    }
  }
  template <class T>
  void add(std::optional<T>& value) {
    writer_.write(value.has_value());
    if (value) add(*value);
  }
  template <class T>
  void add(std::span<const T>& items) {
    const Blob blob = Blob::of(std::as_bytes(items), memory_);
    writer_.write(blob);
    if (!items.empty()) inputs_.push_back({blob, std::as_bytes(items)});
  }
  void add(std::span<const std::string>& names) {
    writer_.write(std::vector(names.begin(), names.end()));
  }
  void add(RealMatrixView& matrix) {
    matrix.visit([this](auto view) {
      std::span values = view.values();
      writer_.write(std::array{sizeof values[0], view.rows(), view.columns()});
      this->add(values);
    });
  }

  const Memory& memory_;
  ByteWriter writer_;
  std::vector<PackedCall::Input> inputs_;
};

/// What it fills in may refer to it.
class Unpacker {
 public:
  Unpacker(std::span<const std::byte> record, const Fetch& fetch)
      : reader_(record), fetch_(fetch) {}

  void operator()(auto&... values) { (fill(values), ...); }

 private:
  template <class T>
  void fill(T& value) {
    if constexpr (Plain<T>) {
      value = reader_.read<T>();
    } else {
      members(*this, value);
    }
  }
  template <class T>
  void fill(std::optional<T>& value) {
    if (reader_.read<bool>()) fill(value.emplace());
  }
  template <class T>
  void fill(std::span<const T>& items) {
    const auto blob = reader_.read<Blob>();
    if (blob.bytes > 0)
      items = {reinterpret_cast<const T*>(fetch_(blob).data()), blob.bytes / sizeof(T)};
  }
  void fill(std::span<const std::string>& names) {
    names = names_ = reader_.read<std::vector<std::string>>();
  }
  void fill(RealMatrixView& matrix) {
    const auto shape = reader_.read<std::array<std::size_t, 3>>();
    matrix = shape[0] == sizeof(float) ? RealMatrixView(view_of<float>(shape[1], shape[2]))
                                       : view_of<double>(shape[1], shape[2]);
  }
  template <class Real>
  MatrixView<const Real> view_of(std::size_t rows, std::size_t columns) {
    std::span<const Real> values;
    fill(values);
    if (values.size() != rows * columns) throw Error("the job's record makes no sense");
    return {values.data(), rows, columns};
  }

  ByteReader reader_;
  const Fetch& fetch_;
  std::vector<std::string> names_;
};

void run(Context& context, const KMeansCall& call) {
  std::ignore = kmeans::fit(context, call.points, call.options, call.weights);
}

void run(Context& context, const MdsCall& call) {
  if (call.simd > widest_simd())
    throw Error(
        fmt::format("the job is for {}, and a worker has only {}; submit it with WHORL_SIMD={}",
                    name(call.simd), name(widest_simd()), name(widest_simd())));
  use_simd(call.simd);
  std::ignore = mds::fit(context, call.data, call.options);
}

template <class Sequences>
void run(Context& context, const SearchCall<Sequences>& call) {
  search::run(context, Sequences(call.queries, nullptr, context.memory()),
              Sequences(call.database, nullptr, context.memory()), call.options, nullptr);
}

void run(Context& context, const PairwiseCall& call) {
  std::optional<Residues> targets;
  if (call.targets) targets.emplace(*call.targets, nullptr, context.memory());
  pairwise::run(context, Residues(call.queries, nullptr, context.memory()), targets, call.options,
                nullptr);
}

template <std::size_t candidate = 0>
Call empty_call(std::size_t kind) {
  if constexpr (candidate == std::variant_size_v<Call>) {
    throw Error("the job is of no kind that a worker knows");
  } else {
    return kind == candidate ? Call(std::in_place_index<candidate>)
                             : empty_call<candidate + 1>(kind);
  }
}
}  // namespace

PackedCall pack(Call call, const Memory& memory) {
  Packer packer(memory);
  std::size_t kind = call.index();
  std::visit([&](auto& own) { packer(kind, own); }, call);
  return packer.finish();
}

void perform(Context& context, std::span<const std::byte> record, const Fetch& fetch) {
  Unpacker unpacker(record, fetch);
  std::size_t kind = 0;
  unpacker(kind);
  Call call = empty_call(kind);
  std::visit([&](auto& own) { unpacker(own), run(context, own); }, call);
}
}  // namespace whorl::elastic
