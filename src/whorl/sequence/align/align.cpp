#include "whorl/sequence/align/align.hpp"

#include <fmt/format.h>

#include "whorl/core/hash.hpp"
#include "whorl/core/words.hpp"
#include "whorl/runtime/tasks.hpp"
#include "whorl/sequence/align/survey.hpp"
#include "whorl/sequence/fingerprint.hpp"

namespace whorl::align {
namespace {
using Figures = std::vector<pipeline::StageFigures>;

void identify(Context& context, const Index& index, const Options& options, const Flow& flow) {
  if (!context.checkpoint().is_on()) return;
  const auto& names = index.parts().reference.index.titles;
  const auto& sizes = options.insert_sizes;
  Checkpoint::Facts facts = flow.facts;
  facts.insert(
      {{"the analysis", "align"},
       {"the reference", fingerprint(context, index.reference())},
       {"the checksum of its names", fmt::format("{:016x}", hash_of(std::as_bytes(names)))},
       {"the layout", options.is_paired ? "pairs" : "single reads"},
       {"the least score", std::to_string(options.min_score)},
       {"the insert size", sizes ? fmt::format("{} ± {}, from {} to {}", sizes->mean,
                                               sizes->deviation, sizes->shortest, sizes->longest)
                                 : "learnt"},
       {"the seed", std::to_string(options.seed)},
       {"the output", flow.encoding}});
  context.checkpoint().identify(facts, true);
}

class Aligner {
 public:
  Aligner(Context& context, const Index& index, const Options& options, const Flow& flow)
      : context_(context),
        index_(index),
        options_(options),
        flow_(flow),
        mappers_(context.threads().count()) {
    context.cluster().together([&] {
      if (context.gpu() != nullptr)
        on_gpu_ = make_gpu_finder(*context.gpu(), index, options.topology);
    });
  }

  Summary run() {
    if (options_.is_paired) {
      summary_.insert_sizes = options_.insert_sizes ? *options_.insert_sizes : learn();
      pairing_.emplace(summary_.insert_sizes);
    }
    run_stream(context_, {[this] { return feed(); }, std::bind_front(&Aligner::work, this),
                          std::bind_front(&Aligner::take, this), "aligning",
                          [this] {
                            const double share = flow_.share_read ? flow_.share_read() : 0;
                            return Progress{
                                "aligning", "reads", static_cast<double>(summary_.tally.reads),
                                share > 0 ? static_cast<double>(reads_fed_) / share : 0};
                          },
                          flow_.meet});
    ByteWriter writer;
    write(std::exchange(summary_.tally, {}), writer);
    write_figures(std::exchange(summary_.stages, no_figures()), writer);
    Bytes bytes = writer.take();
    context_.cluster().broadcast_bytes(bytes, 0);
    add_figures(bytes);
    finish(summary_.tally);
    if (const Tally& tally = summary_.tally; tally.ill_spaced > tally.proper / 10 + 100)
      context_.observer().warning(fmt::format(
          "{} reads face their mates, but not at the expected {} to {} bases, so they are not in "
          "proper pairs; to count them, give an insert size with a wider deviation",
          grouped(tally.ill_spaced), summary_.insert_sizes.shortest,
          summary_.insert_sizes.longest));
    std::erase_if(summary_.stages, [](const auto& stage) { return stage.name.empty(); });
    return summary_;
  }

 private:
  [[nodiscard]] std::shared_ptr<Finder> finder() const {
    return on_gpu_ ? on_gpu_ : make_finder(index_, options_.topology);
  }

  std::optional<Reads> read() {
    std::optional<Reads> batch = has_ended_ ? std::nullopt : flow_.read();
    has_ended_ = !batch;
    if (batch && options_.is_paired && batch->size() % 2 != 0)
      throw InputError("a batch of pairs has an odd number of reads");
    if (batch) reads_fed_ += batch->size();
    return batch;
  }

  InsertSizes learn() {
    InsertSizes sizes;
    context_.cluster().together([&] {
      if (!context_.cluster().is_root()) return;
      while (survey_.wants_more() && !has_ended_) {
        if (std::optional<Reads> batch = read()) survey_.add(std::move(*batch));
      }
      Mapper mapper(index_, options_, finder(), nullptr);
      if (!context_.is_asked_to_stop()) sizes = survey_.finish(mapper, context_.observer());
    });
    context_.stop_if_asked();
    context_.cluster().broadcast(sizes);
    return sizes;
  }

  std::optional<Bytes> feed() {
    if (survey_.batches.empty()) {
      const std::optional<Reads> batch = read();
      return batch ? std::optional(to_bytes(*batch)) : std::nullopt;
    }
    Bytes batch = to_bytes(survey_.batches.front());
    survey_.batches.pop_front();
    return batch;
  }

  /// A result is the encoded alignments, the figures, and the length of those.
  Bytes work(std::span<const std::byte> input, std::size_t thread) {
    std::optional<Mapper>& mapper = mappers_[thread];
    if (!mapper) mapper.emplace(index_, options_, finder(), pairing_ ? &*pairing_ : nullptr);
    const auto batch = from_bytes<Reads>(input);
    Figures figures = no_figures();
    const Describer found = mapper->map(batch, figures);
    ByteWriter writer;
    write(found.tally, writer);
    write_figures(figures, writer);
    const Bytes tail = writer.take();
    Bytes result = flow_.encode(batch, found.alignments);
    for (const Bytes& part : {tail, to_bytes(std::uint64_t{tail.size()})})
      result.insert(result.end(), part.begin(), part.end());
    return result;
  }

  void take(std::span<const std::byte> result) {
    const auto cut_tail = [&](std::size_t bytes) {
      if (bytes > result.size()) throw Error("a batch's result is cut short");
      return std::exchange(result, result.first(result.size() - bytes)).last(bytes);
    };
    add_figures(cut_tail(from_bytes<std::uint64_t>(cut_tail(sizeof(std::uint64_t)))));
    flow_.take(result);
  }

  static void write_figures(const Figures& figures, ByteWriter& writer) {
    for (const auto& stage : figures) {
      writer.write(std::array{stage.items_in, stage.items_out, stage.queued, stage.lanes});
      writer.write(stage.seconds);
    }
  }

  void add_figures(std::span<const std::byte> bytes) {
    ByteReader reader(bytes);
    add(reader, summary_.tally);
    for (pipeline::StageFigures& stage : summary_.stages) {
      const auto [in, out, queued, lanes] = reader.read<std::array<std::uint64_t, 4>>();
      stage.add({.items_in = in,
                 .items_out = out,
                 .queued = queued,
                 .lanes = lanes,
                 .seconds = reader.read<double>()},
                {});
    }
  }

  Context& context_;
  const Index& index_;
  const Options& options_;
  const Flow& flow_;
  std::shared_ptr<Finder> on_gpu_;
  std::optional<Pairing> pairing_;
  std::vector<std::optional<Mapper>> mappers_;
  Survey survey_;
  std::size_t reads_fed_ = 0;
  bool has_ended_ = false;
  Summary summary_{.stages = no_figures()};
};
}  // namespace

Summary run(Context& context, const Index& index, const Options& options, const Flow& flow) {
  if (options.insert_sizes && !options.is_paired)
    throw UsageError("an insert size is for pairs, and these are single reads");
  if (const auto& sizes = options.insert_sizes;
      sizes && (sizes->longest < std::max(sizes->shortest, 1) || !(sizes->deviation > 0)))
    throw UsageError("no insert size is between the shortest and the longest");
  identify(context, index, options, flow);
  return Aligner(context, index, options, flow).run();
}
}  // namespace whorl::align
