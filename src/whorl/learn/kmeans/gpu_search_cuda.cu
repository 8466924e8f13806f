#include <algorithm>

#include "whorl/core/gpu_chunks.hpp"
#include "whorl/learn/kmeans/gpu_search.hpp"
#include "whorl/learn/kmeans/settle.cuh"
#include "whorl/learn/kmeans/sums.cuh"

namespace whorl::kmeans::on_gpu {
namespace {
static_assert(GpuChunks::granule % Screen::block_rows == 0);

constexpr std::size_t panel_finding_bytes =
    Halves::panel_rows / Finding::group_size * sizeof(Finding);

/// How the budget is divided. The points get the least that they need, and half of the rest.
struct Plan {
  Plan(const Gpu& gpu, std::size_t columns, std::size_t value_bytes, std::size_t centers,
       std::size_t sum_bytes) {
    const std::size_t halved_bytes = Halves::row_bytes(columns) + sizeof(Gauge);
    // Beside its values, a point may have a scale, a weight and a label.
    const std::size_t fixed =
        GpuChunks::least_bytes(columns * value_bytes + halved_bytes + 20, scratch_row_bytes(0)) +
        columns * sizeof(double);
    const std::size_t panel_bytes = Halves::panel_rows * (columns * sizeof(double) + halved_bytes) +
                                    GpuChunks::granule * panel_finding_bytes;
    gpu.require_room(fixed + panel_bytes, "even a few rows and centers");
    const std::size_t spare = (gpu.free_bytes() - fixed - panel_bytes) / 2;
    const std::size_t wanted = divide_up(centers, Halves::panel_rows);
    center_panels = std::min(wanted, 1 + spare / panel_bytes);
    can_sum = sum_bytes > 0 && (wanted - 1) * panel_bytes + sum_bytes <= spare;
  }

  /// The findings, a label and a square, and what summing takes.
  static std::size_t scratch_row_bytes(std::size_t panels) {
    return panels * panel_finding_bytes + sizeof(std::int32_t) + sizeof(double) +
           sum_scratch_row_bytes;
  }

  std::size_t center_panels = 0;
  bool can_sum = false;
};

/// As many centers as are searched at one time.
class Centers {
 public:
  Centers(Gpu& gpu, const Frame& frame, std::size_t capacity)
      : gpu_(gpu), columns_(frame.origin.size()), scale_(frame.scale) {
    origin_ = to_gpu(gpu, frame.origin);
    values_ = {gpu, capacity * columns_};
    fragments_ = {gpu, capacity * Halves::row_bytes(columns_) / sizeof(simt::Fragment)};
    gauges_ = {gpu, capacity};
  }

  [[nodiscard]] std::size_t capacity() const { return gauges_.size(); }
  [[nodiscard]] std::size_t groups() const { return padded_count_ / Finding::group_size; }
  [[nodiscard]] const double* values() const { return values_.data(); }
  [[nodiscard]] Halves halves() const {
    return {fragments_.data(), gauges_.data(), Halves::strips_for(columns_)};
  }

  void set(MatrixView<const double> centers) {
    padded_count_ = round_up(centers.rows(), Halves::panel_rows);
    gpu_.upload(std::as_bytes(centers.values()), values_.data());
    halve(Rows<double>{values(), centers.rows(), columns_}, padded_count_, halves());
  }

  /// In the centers' frame.
  template <class T>
  void halve(const Rows<T>& rows, std::size_t padded_count, const Halves& halves) const {
    Halve<T>{rows, origin_.data(), scale_, halves}.launch(gpu_, padded_count);
  }

 private:
  Gpu& gpu_;
  std::size_t columns_;
  double scale_;
  std::size_t padded_count_ = 0;
  GpuBuffer<double> origin_;
  GpuBuffer<double> values_;
  GpuBuffer<simt::Fragment> fragments_;
  GpuBuffer<Gauge> gauges_;
};

/// The changes to all clusters' sums during one pass.
class Changes {
 public:
  Changes(Gpu& gpu, const SumFormat& format, std::size_t clusters)
      : gpu_(gpu),
        format_(format),
        splitters_(to_gpu(gpu, format.splitters)),
        sums_(gpu, length_for(format, clusters)),
        fetched_(sums_.size()) {}

  static std::size_t length_for(const SumFormat& format, std::size_t clusters) {
    return round_up(clusters, std::size_t{1} << format.partition_shift) * format.cluster_length();
  }

  static std::size_t bytes_for(const SumFormat* format, std::size_t clusters) {
    if (format == nullptr) return 0;
    return (length_for(*format, clusters) + format->splitters.size()) * sizeof(double);
  }

  void clear() { gpu_.clear(sums_.data(), sums_.size() * sizeof(double)); }
  [[nodiscard]] Limbs limbs() const {
    return {sums_.data(), splitters_.data(), format_.width, format_.limbs};
  }

  [[nodiscard]] SumTable fetch(const Threads& threads) {
    gpu_.download(sums_.data(), std::as_writable_bytes(std::span(fetched_)));
    const std::size_t length = format_.cluster_length() << format_.partition_shift;
    std::vector<std::vector<double>> partitions(fetched_.size() / length);
    threads.for_ranges(partitions.size(), divide_up(16384, length), [&](Range ids, std::size_t) {
      for (std::size_t id = ids.begin; id < ids.end; ++id) {
        const std::span sums(&fetched_[id * length], length);
        if (std::ranges::any_of(sums, [](double sum) { return sum != 0; })) {
          partitions[id].assign(sums.begin(), sums.end());
        }
      }
    });
    SumTable table;
    for (std::size_t id = 0; id < partitions.size(); ++id) {
      if (!partitions[id].empty()) table.add(id, std::move(partitions[id]));
    }
    return table;
  }

 private:
  Gpu& gpu_;
  const SumFormat& format_;
  GpuBuffer<double> splitters_;
  GpuBuffer<double> sums_;
  Buffer<double> fetched_;
};

template <class T>
class CudaSearch final : public GpuSearch {
  using Chunk = GpuChunks::Chunk;
  enum Array : std::uint8_t { values, scales, weights, fragments, gauges, kept_labels };

 public:
  CudaSearch(Context& context, const Points& points, const T* first_value, const Frame& frame,
             std::size_t centers, const SumFormat* format)
      : context_(context),
        gpu_(*context.gpu()),
        columns_(points.columns()),
        plan_(gpu_, columns_, sizeof(T), centers, Changes::bytes_for(format, centers)),
        centers_(gpu_, frame, plan_.center_panels * Halves::panel_rows),
        changes_(plan_.can_sum ? std::make_unique<Changes>(gpu_, *format, centers) : nullptr),
        chunks_(gpu_, points.size(), arrays_of(points, first_value),
                Plan::scratch_row_bytes(plan_.center_panels), context.memory()),
        findings_(gpu_, scratch_rows() * centers_.capacity() / Finding::group_size),
        labels_(gpu_, scratch_rows()),
        squares_(gpu_, scratch_rows()) {}

  void meet(MatrixView<const double> centers, const Pace& pace,
            const std::function<void(const Found&)>& take) override {
    Buffer<std::int32_t> labels(scratch_rows(), context_.memory());
    Buffer<double> squares(scratch_rows(), context_.memory());
    const std::size_t passes = divide_up(centers.rows(), centers_.capacity());
    bool goes_on = true;
    for (std::size_t pass = 0; pass < passes && goes_on; ++pass) {
      const Range some = even_share(centers.rows(), pass, passes);
      centers_.set(centers.slice(some.begin, some.size()));
      const auto collect = [&](const Chunk& chunk) {
        const auto own_labels = std::span(labels).first(chunk.rows.size());
        const auto own_squares = std::span(squares).first(chunk.rows.size());
        gpu_.download(labels_.data(), std::as_writable_bytes(own_labels));
        gpu_.download(squares_.data(), std::as_writable_bytes(own_squares));
        take({chunk.rows, some.begin, own_labels, own_squares});
        goes_on = pace(pass * chunks_.size() + chunk.index + 1, passes * chunks_.size());
        return goes_on;
      };
      chunks_.for_each([&](const Chunk& chunk) { search(chunk, squares_.data()); }, collect);
    }
  }

  [[nodiscard]] bool can_sum() const override { return plan_.can_sum; }

  SumTable reassign(MatrixView<const double> centers, bool is_first, const Pace& pace) override {
    centers_.set(centers);
    changes_->clear();
    const auto collect = [&](const Chunk& chunk) {
      auto* const kept = chunk.array<std::int32_t>(kept_labels);
      add_moves(gpu_, points_of(chunk), {is_first ? nullptr : kept, labels_.data()}, centers.rows(),
                changes_->limbs());
      gpu_.copy(labels_.data(), kept, chunk.rows.size() * sizeof *kept);
      return pace(chunk.index + 1, chunks_.size());
    };
    chunks_.for_each([&](const Chunk& chunk) { search(chunk, nullptr); }, collect);
    return changes_->fetch(context_.threads());
  }

 private:
  [[nodiscard]] std::vector<GpuChunks::Array> arrays_of(const Points& points,
                                                        const T* first_value) const {
    using enum GpuChunks::Array::Kind;
    const bool needs_weights = plan_.can_sum && !points.weights.empty();
    return {{input, columns_ * sizeof(T), first_value},
            {input, points.scales.empty() ? 0 : sizeof(double), points.scales.data()},
            {input, needs_weights ? sizeof(double) : 0, points.weights.data()},
            {derived, Halves::row_bytes(columns_)},
            {derived, sizeof(Gauge)},
            {kept, plan_.can_sum ? sizeof(std::int32_t) : 0}};
  }

  [[nodiscard]] std::size_t scratch_rows() const {
    return chunks_.size() == 0 ? 0 : chunks_.chunk_rows();
  }

  [[nodiscard]] Rows<T> points_of(const Chunk& chunk) const {
    return {chunk.array<T>(values), chunk.rows.size(), columns_, chunk.array<double>(scales),
            chunk.array<double>(weights)};
  }

  /// Into labels_.
  void search(const Chunk& chunk, double* squares) {
    const Halves halves{chunk.array<simt::Fragment>(fragments), chunk.array<Gauge>(gauges),
                        Halves::strips_for(columns_)};
    const Findings findings{findings_.data(), round_up(chunk.rows.size(), Screen::block_rows),
                            centers_.groups()};
    if (chunk.is_fresh) centers_.halve(points_of(chunk), findings.rows, halves);
    Screen::launch(gpu_, halves, centers_.halves(), findings);
    Settle<T>{points_of(chunk), centers_.values(), findings, labels_.data(), squares}.launch(gpu_);
  }

  Context& context_;
  Gpu& gpu_;
  std::size_t columns_;
  Plan plan_;
  Centers centers_;
  std::unique_ptr<Changes> changes_;
  GpuChunks chunks_;
  GpuBuffer<Finding> findings_;
  GpuBuffer<std::int32_t> labels_;
  GpuBuffer<double> squares_;
};
}  // namespace
}  // namespace whorl::kmeans::on_gpu

namespace whorl::kmeans {
std::unique_ptr<GpuSearch> make_gpu_search(Context& context, const Points& points,
                                           const Frame& frame, std::size_t centers,
                                           const SumFormat* format) {
  return points.matrix.visit([&]<class T>(MatrixView<const T> rows) -> std::unique_ptr<GpuSearch> {
    return std::make_unique<on_gpu::CudaSearch<T>>(context, points, rows.data(), frame, centers,
                                                   format);
  });
}
}  // namespace whorl::kmeans
