// usage: gpu_bench FOLDER [small]
// Times the GPU's paths beside what the card can do at best, and leaves the k-means input in FOLDER
// for kmeans_torch.py. `small` only shows that all this works.
//
// It prints without fmt, whose version 9 nvcc can't compile as C++20.
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iomanip>

#include "support/sql_operators.hpp"
#include "support/timing.hpp"
#include "whorl/core/cuda_status.hpp"
#include "whorl/graph/algorithms.hpp"
#include "whorl/graph/graph500.hpp"
#include "whorl/learn/gtm/gtm.hpp"
#include "whorl/learn/kmeans/kmeans.hpp"
#include "whorl/learn/kmeans/screen.cuh"
#include "whorl/learn/lda/lda.hpp"
#include "whorl/learn/mds/mds.hpp"
#include "whorl/learn/mf/mf.hpp"
#include "whorl/learn/pls/pls.hpp"
#include "whorl/precision_arrays/operations.hpp"
#include "whorl/primitives/primitives.cuh"
#include "whorl/primitives/primitives.hpp"
#include "whorl/sequence/align/align.hpp"
#include "whorl/sequence/call/weigher.hpp"
#include "whorl/sequence/maf/solver.hpp"
#include "whorl/sequence/pairwise/pairwise.hpp"
#include "whorl/sequence/search/search.hpp"

namespace whorl::bench {
struct Sizes {
  std::size_t items = std::size_t{1} << 27;
  std::size_t rows = 1'000'000;
  std::size_t columns = 768;
  std::size_t clusters = 1024;
  int iterations = 20;
  int runs = 3;
  int peak_rounds = 20'000;
  int resamples = 1000;
  std::size_t proteins = 20'000;
  int graph_scale = 22;
  std::uint32_t documents = 200'000;
};
constexpr Sizes small{30'000, 4000, 64, 128, 2, 1, 2, 24, 4, 7, 12};

/// Tensor cores with nothing to wait for.
struct OnlyProducts {
  static constexpr unsigned threads = 256;
  static constexpr int chains = 8;
  WHORL_DEVICE void operator()(simt::Place place) const {
    const simt::Fragment ones{{word, word, word, word}};
    float sums[chains][4] = {};
    for (int chain = 0; chain < chains; ++chain) sums[chain][0] = static_cast<float>(chain);
    for (int round = 0; round < rounds; ++round) {
      WHORL_UNROLL
      for (auto& chain : sums) simt::multiply_add(chain, ones, ones, 0);
    }
    float total = 0;
    for (const auto& chain : sums) total += chain[0] + chain[1] + chain[2] + chain[3];
    totals[place.block * threads + place.thread] = total;
  }

  int rounds;
  float* totals;
  std::uint32_t word = 0x3c003c00;
};

struct Scrambled {
  WHORL_PORTABLE void operator()(std::size_t at) const { items[at] = scramble(at); }
  std::uint64_t* items;
};

struct LowBits {
  WHORL_PORTABLE std::uint64_t operator()(std::uint64_t item) const { return item & mask; }
  std::uint64_t mask;
};

class Bench {
 public:
  Bench(const Sizes& sizes, Cluster& alone)
      : sizes_(sizes), context_(alone, {.device = Device::cuda}), gpu_(*context_.gpu()) {}

  void time_sql() { time_sql_operators(context_, sizes_.items / 4, sizes_.runs); }

  void measure_ceilings() {
    std::printf("%s, %zu CPU threads\n\nCeilings, as measured\n", gpu_.facts().name.c_str(),
                context_.threads().count());
    const std::size_t bytes = 8 * sizes_.items;
    const GpuBuffer<std::byte> from(gpu_, bytes);
    const GpuBuffer<std::byte> to(gpu_, bytes);
    void* pinned = nullptr;
    detail::check_cuda(cudaHostAlloc(&pinned, bytes, cudaHostAllocDefault), "pinning memory");
    bus_ = static_cast<double>(bytes) / seconds_of([&] {
             detail::check_cuda(
                 cudaMemcpyAsync(from.data(), pinned, bytes, cudaMemcpyHostToDevice, gpu_.stream()),
                 "copying");
           });
    detail::check_cuda(cudaFreeHost(pinned), "freeing memory");
    memory_ = 2 * static_cast<double>(bytes) /
              seconds_of([&] { gpu_.copy(from.data(), to.data(), bytes); });

    const auto blocks = 4 * static_cast<std::size_t>(gpu_.facts().multiprocessors);
    const GpuBuffer<float> totals(gpu_, blocks * OnlyProducts::threads);
    const double seconds = seconds_of(
        [&] { simt::launch(gpu_, blocks, OnlyProducts{sizes_.peak_rounds, totals.data()}); });
    flops_ = static_cast<double>(totals.size()) / simt::warp_lanes * sizes_.peak_rounds *
             OnlyProducts::chains * (2 * 16 * 8 * 16) / seconds;
    std::printf("  %-44s%9.1f GB/s\n  %-44s%9.1f GB/s\n  %-44s%9.1f TFLOP/s\n",
                "copy on the GPU, read and written", memory_ / 1e9, "copy from pinned memory",
                bus_ / 1e9, "mma.sync on halves, from registers", flops_ / 1e12);
  }

  void time_primitives() {
    std::printf("\nPrimitives on %zu items of 64 bits\n", sizes_.items);
    const Threads& cpu = context_.threads();
    const auto bytes = static_cast<double>(8 * sizes_.items);
    std::vector<std::uint64_t> items(sizes_.items);
    std::vector<std::uint64_t> expected(items.size());
    primitives::for_each(cpu, items.size(), Scrambled{items.data()});
    const GpuBuffer<std::uint64_t> in(gpu_, items.size());
    const GpuBuffer<std::uint64_t> out(gpu_, items.size());
    const auto upload = [&] { gpu_.upload(std::as_bytes(std::span(items)), in.data()); };
    print("upload from ordinary memory", seconds_of(upload), bytes, bus_);

    // Each job returns how many items it writes, and is checked against the CPU.
    const auto time = [&](const std::string& name, const auto& job) {
      const std::size_t written = job(cpu, items, expected);
      print(name, seconds_of([&] { job(gpu_, in, out); }), bytes + 8 * static_cast<double>(written),
            memory_);
      const auto found = to_host(gpu_, out.first(written));
      require(std::equal(found.begin(), found.end(), expected.begin()), name);
    };
    time("scan", [](auto& device, const auto& from, auto& to) {
      primitives::exclusive_scan(device, from, to);
      return to.size();
    });
    time("compact, keeping half", [](auto& device, const auto& from, auto& to) {
      return primitives::compact(device, from, to, LowBits{1});
    });
    time("split into 256", [](auto& device, const auto& from, auto& to) {
      return primitives::split(device, from, to, 256, LowBits{255}).back();
    });
    time("map, then sort", [](auto& device, const auto& from, auto& to) {
      primitives::map(device, from, to, LowBits{~0ULL});
      primitives::sort(device, to);
      return to.size();
    });
    std::vector<std::size_t> offsets{0};
    while (offsets.back() < items.size()) {
      offsets.push_back(std::min(items.size(), offsets.back() + 1 + scramble(offsets.size()) % 32));
    }
    const auto offsets_on_gpu = to_gpu(gpu_, offsets);
    time("map, then sort segments of 1 to 32", [&](auto& device, const auto& from, auto& to) {
      primitives::map(device, from, to, LowBits{~0ULL});
      using Offsets = std::span<const std::size_t>;
      primitives::sort_segments(
          device, to, from.data() == in.data() ? Offsets(offsets_on_gpu) : Offsets(offsets));
      return to.size();
    });
  }

  void time_screen(MatrixView<const float> points) {
    using namespace kmeans::on_gpu;
    const std::size_t rows = round_up(points.rows() / 4, Screen::block_rows);
    const auto values = to_gpu(gpu_, points.slice(0, rows).values());
    const auto origin = to_gpu(gpu_, std::vector<double>(sizes_.columns));
    const GpuBuffer<simt::Fragment> fragments(
        gpu_, rows * Halves::row_bytes(sizes_.columns) / sizeof(simt::Fragment));
    const GpuBuffer<Gauge> gauges(gpu_, rows);
    const Halves halves{fragments.data(), gauges.data(), Halves::strips_for(sizes_.columns)};
    const Halve<float> halve{{values.data(), rows, sizes_.columns}, origin.data(), 1, halves};
    print("halving a quarter of the points", seconds_of([&] { halve.launch(gpu_, rows); }),
          6 * static_cast<double>(values.size()), memory_);
    const GpuBuffer<Finding> cells(gpu_, rows * sizes_.clusters / Finding::group_size);
    const Findings findings{cells.data(), rows, sizes_.clusters / Finding::group_size};
    print_flops("their products with the centers",
                seconds_of([&] { Screen::launch(gpu_, halves, halves, findings); }), rows);
  }

  /// From rows in ordinary memory to labels there, starting from the first rows.
  void time_kmeans(MatrixView<const float> points, const std::filesystem::path& folder) {
    const kmeans::Options options = options_for(points.slice(0, sizes_.clusters));
    kmeans::Result result;
    const double seconds = seconds_of([&] { result = kmeans::fit(context_, points, options); });
    const std::size_t searched = points.rows() * static_cast<std::size_t>(result.iterations + 1);
    print_flops("the whole fit, " + std::to_string(result.iterations) + " iterations", seconds,
                searched);

    Context on_cpu(context_.cluster());
    const auto expected =
        kmeans::predict(on_cpu, points, std::as_const(result.centers).view(), options.metric);
    require(std::ranges::equal(result.labels, expected.labels), "k-means");
    Context cramped(context_.cluster(),
                    {.device = Device::cuda, .gpu_memory_bytes = points.values().size_bytes() / 2});
    kmeans::Result streamed;
    const double streaming =
        best_seconds(1, [&] { streamed = kmeans::fit(cramped, points, options); });
    print("the same with half the data as its budget", streaming,
          static_cast<double>(cramped.gpu()->uploaded_bytes()), bus_);
    require(std::ranges::equal(result.distances, streamed.distances), "streaming");

    std::ofstream(folder / "points.float32", std::ios::binary)
        .write(reinterpret_cast<const char*>(points.data()),
               static_cast<std::streamsize>(points.values().size_bytes()));
    std::ofstream(folder / "kmeans.json")
        << std::setprecision(17) << R"({"columns": )" << sizes_.columns << R"(, "clusters": )"
        << sizes_.clusters << R"(, "iterations": )" << result.iterations << R"(, "seconds": )"
        << seconds << R"(, "inertia": )" << result.inertia << "}";
  }

  /// Halves can't tell apart the centers of one town, so much is left to double precision.
  void time_towns() {
    Matrix<double> places(sizes_.rows, 2);
    for (std::size_t at = 0; at < places.values().size(); ++at) {
      places.values()[at] =
          static_cast<double>(scramble(at % 20) % 90) + static_cast<double>(scramble(~at)) / 0x1p66;
    }
    const kmeans::Options options = options_for(places.view().slice(0, sizes_.clusters));
    Context on_cpu(context_.cluster());
    kmeans::Result found;
    kmeans::Result expected;
    const double own = seconds_of([&] { found = kmeans::fit(context_, places.view(), options); });
    const double cpu = seconds_of([&] { expected = kmeans::fit(on_cpu, places.view(), options); });
    require(std::ranges::equal(found.distances, expected.distances), "k-means of towns");
    std::printf("  %-44s%9.2f ms, and on the CPU %.2f ms\n",
                "as many rows of 2 columns, in ten towns", 1e3 * own, 1e3 * cpu);
  }

  /// The whole analysis, from rows in ordinary memory, beside the CPU.
  void time_pls(MatrixView<const float> points) {
    std::printf("\nPLS, %zu x 16\n", points.rows());
    std::string text = "B ~ A; C ~ A + B; D ~ B + C";
    std::vector<std::size_t> picked;
    for (std::size_t column = 0; column < 16; ++column) {
      text.append("; ")
          .append(1, "ABCD"[column / 4])
          .append(" <~ x")
          .append(std::to_string(column));
      picked.push_back(column);
    }
    const pls::Spec spec(text);
    MatrixScan table(points, picked);
    Context on_cpu(context_.cluster());
    for (const int resamples : {0, sizes_.resamples}) {
      pls::Result found;
      pls::Result expected;
      const double own =
          seconds_of([&] { found = pls::fit(context_, table, spec, {.bootstrap = resamples}); });
      const double cpu =
          seconds_of([&] { expected = pls::fit(on_cpu, table, spec, {.bootstrap = resamples}); });
      const auto figure = [&](const pls::Result& result) {
        return resamples > 0 ? result.estimates[0].se : result.estimates[0].value;
      };
      require(std::abs(figure(found) - figure(expected)) < 1e-9, "PLS");
      std::printf("  %-44s%9.2f ms, and on the CPU %.2f ms\n",
                  ("with " + std::to_string(resamples) + " resamples").c_str(), 1e3 * own,
                  1e3 * cpu);
    }
  }

  void time_search() {
    const auto random_dna = [](std::size_t letters) {
      std::vector<std::uint8_t> bases(letters);
      for (std::size_t at = 0; at < letters; ++at)
        bases[at] = static_cast<std::uint8_t>(1 << (scramble(at) >> 62));
      sequence::NucleotidePacker packer({});
      packer.add(bases);
      packer.end_record("random");
      return std::move(packer).finish();
    };
    const auto database = random_dna(sizes_.items);
    Context on_cpu(context_.cluster());
    std::printf("\nblastn in %zu random bases\n", database.letters());
    for (const std::size_t letters : {std::size_t{2000}, sizes_.rows / 10}) {
      const auto query = random_dna(letters);
      const auto hits_on = [&](Context& context, pipeline::Topology topology) {
        return search::run(context, query, database,
                           {.task = search::Task::blastn, .topology = topology},
                           [](const search::QueryHits&) {})
            .hits;
      };
      std::size_t expected = 0;
      const double cpu =
          seconds_of([&] { expected = hits_on(on_cpu, pipeline::Topology::automatic); });
      for (const char* name : {"unified", "mixed", "separate"}) {
        const double own = seconds_of([&] {
          require(hits_on(context_, pipeline::topology_named(name)) == expected, "search");
        });
        std::printf("  a query of %-7zu%-26s%9.2f ms, and on the CPU %.2f ms\n", letters, name,
                    1e3 * own, 1e3 * cpu);
      }
    }
  }

  void time_proteins() {
    const auto random_proteins = [](std::size_t count) {
      sequence::ResiduePacker packer({});
      for (std::size_t record = 0; record < count; ++record) {
        std::vector<std::uint8_t> letters(100 + scramble(record) % 500);
        for (std::size_t at = 0; at < letters.size(); ++at)
          letters[at] =
              static_cast<std::uint8_t>(scramble(record << 10 | at) % sequence::amino_acids);
        packer.add(letters);
        packer.end_record("random");
      }
      return std::move(packer).finish();
    };
    const auto database = random_proteins(sizes_.proteins);
    const auto queries = random_proteins(1 + sizes_.proteins / 400);
    Context on_cpu(context_.cluster());
    std::printf("\n%zu random proteins against %zu\n", queries.records(), database.records());
    const auto time = [&](const char* name, const std::function<std::int64_t(Context&)>& work) {
      std::int64_t expected = 0;
      const double cpu = seconds_of([&] { expected = work(on_cpu); });
      const double own = seconds_of([&] { require(work(context_) == expected, name); });
      std::printf("  %-44s%9.2f ms, and on the CPU %.2f ms\n", name, 1e3 * own, 1e3 * cpu);
    };
    time("blastp", [&](Context& context) {
      return static_cast<std::int64_t>(search::run(context, queries, database,
                                                   {.task = search::Task::blastp},
                                                   [](const search::QueryHits&) {})
                                           .hits);
    });
    time("pairwise", [&](Context& context) {
      std::int64_t sum = 0;
      pairwise::run(context, queries, database, {}, [&](std::span<const pairwise::Pair> pairs) {
        for (const pairwise::Pair& pair : pairs) sum += pair.score;
      });
      return sum;
    });
  }

  void time_align() {
    constexpr std::size_t length = 150;
    std::vector<std::uint8_t> letters(sizes_.items / 4);
    for (std::size_t at = 0; at < letters.size(); ++at) letters[at] = 1 << scramble(at) % 4;
    sequence::NucleotidePacker packer({});
    packer.add(letters);
    packer.end_record("random");
    Context on_cpu(context_.cluster());
    const align::Index index = align::build_index(on_cpu, std::move(packer).finish());
    align::Reads batch;
    for (std::size_t read = 0; read < sizes_.columns * 5; ++read) {
      const std::uint8_t* const start = &letters[scramble(read) % (letters.size() - length)];
      std::vector<std::uint8_t> bases(start, start + length);
      bases[read % length] = 1;
      batch.add("read", bases, bases);
    }
    const auto confident_reads = [&](Context& context) {
      int left = sizes_.iterations * sizes_.iterations;
      return align::run(context, index, {},
                        {[&] { return left-- > 0 ? std::optional(batch) : std::nullopt; },
                         [](const align::Reads&, const align::Alignments&) { return Bytes(); },
                         [](std::span<const std::byte>) {}})
          .tally.confident();
    };
    std::uint64_t expected = 0;
    const double cpu = seconds_of([&] { expected = confident_reads(on_cpu); });
    const double own = seconds_of([&] { require(confident_reads(context_) == expected, "align"); });
    std::printf("\nalign: %zu reads on %zu bases %9.2f ms, and on the CPU %.2f ms\n",
                std::size_t{expected}, letters.size(), 1e3 * own, 1e3 * cpu);
  }

  void time_variants() {
    const auto compare = [&](const char* what, const auto& work) {
      Bytes expected;
      const double cpu = seconds_of([&] { expected = work(nullptr); });
      const double own = seconds_of([&] { require(work(&gpu_) == expected, what); });
      std::printf("%s %9.2f ms, and on one CPU thread %.2f ms\n", what, 1e3 * own, 1e3 * cpu);
    };
    std::vector<std::size_t> offsets(sizes_.items / 1024);
    for (std::size_t site = 0; site < offsets.size(); ++site) offsets[site] = 30 * site;
    compare("call: weighing sites of 30 reads", [&](Gpu* gpu) {
      std::vector<std::uint64_t> keys(offsets.back());
      for (std::size_t at = 0; at < keys.size(); ++at) keys[at] = scramble(at) % (1 << 30);
      std::vector<call::Support> supports(offsets.size() - 1);
      call::make_weigher(gpu)(keys, offsets, supports);
      return to_bytes(supports);
    });
    maf::Batch batch;
    const std::size_t people = 10 * sizes_.columns;
    while (batch.people() < sizes_.items / 16) {
      batch.add_site(people, [&](maf::Batch::People& site) {
        for (std::size_t person = 0; person < people; ++person) {
          const std::int64_t others = scramble(batch.people() + person) % 20 == 0 ? 1 : 0;
          site.add<std::int64_t>(30 * others, 6, 30 * (2 - others));
        }
      });
    }
    compare("maf: the peaks of a batch", [&](Gpu* gpu) {
      std::vector<maf::Peak> peaks(batch.sites.size());
      maf::make_solver(gpu).solve(batch, peaks);
      return to_bytes(peaks);
    });
  }

  void time_graphs() {
    Context on_cpu(context_.cluster());
    const auto made = graph::graph500(on_cpu, {.scale = sizes_.graph_scale, .roots = 1});
    graph::EdgeList list(on_cpu, true);
    const EdgeTable<Slot>& out = made.graph.layout().out;
    for (Slot row = 0; row < made.graph.slots(); ++row) {
      for (std::size_t edge = out.offsets[row]; edge < out.offsets[row + 1]; ++edge) {
        const graph::Edge ends{made.graph.id_of(row), made.graph.id_of(out.targets[edge])};
        const auto weight = static_cast<double>(1 + scramble(edge) % 255);
        if (ends.source < ends.target) list.add({&ends, 1}, {&weight, 1});
      }
    }
    const graph::Graph whole = graph::build(on_cpu, std::move(list), {.is_directed = false});
    std::printf("\nA Kronecker graph of %zu edges, with their copy to the GPU\n",
                whole.edge_count());
    const auto time = [&](const char* name, const auto& work) {
      decltype(work(on_cpu)) expected;
      const double cpu = seconds_of([&] { expected = work(on_cpu); });
      const double own =
          seconds_of([&] { require(std::ranges::equal(work(context_), expected), name); });
      std::printf("  %-44s%9.2f ms, and on the CPU %.2f ms\n", name, 1e3 * own, 1e3 * cpu);
    };
    time("bfs", [&](Context& context) { return graph::bfs(context, whole, made.roots[0]).depths; });
    time("sssp",
         [&](Context& context) { return graph::sssp(context, whole, made.roots[0]).values; });
    time("wcc", [&](Context& context) { return graph::wcc(context, whole).values; });
    const auto steps = static_cast<std::size_t>(sizes_.iterations);
    time("pagerank",
         [&](Context& context) { return graph::pagerank(context, whole, {0.85, steps, 0}).ranks; });
  }

  /// work(context) returns a figure, which may differ by `slack`.
  template <class Work>
  void time_beside_cpu(const char* name, double slack, const Work& work) {
    Context on_cpu(context_.cluster());
    double expected = 0;
    const double cpu = seconds_of([&] { expected = work(on_cpu); });
    const double own =
        seconds_of([&] { require(std::abs(work(context_) - expected) <= slack, name); });
    std::printf("  %-44s%9.2f ms, and on the CPU %.2f ms\n", name, 1e3 * own, 1e3 * cpu);
  }

  void time_maps(MatrixView<const float> points) {
    const MatrixView some(points.data(), points.rows() / 10, 50);
    const auto steps = static_cast<std::size_t>(sizes_.iterations);
    std::printf("\nMaps of %zu rows of 50 columns\n", some.rows());
    time_beside_cpu("mds, with a fifth of them fitted", 1e-3, [&](Context& context) {
      return mds::fit(context, {some}, {.max_iterations = steps, .sample = some.rows() / 5})
          .normalized_stress;
    });
    time_beside_cpu("gtm", 0.01, [&](Context& context) {
      return gtm::fit(context, some, {.max_iterations = steps}).log_likelihood;
    });
  }

  void time_topics_and_factors() {
    constexpr std::uint32_t length = 50;
    const std::uint32_t band = 1 + sizes_.documents / 200;
    const std::uint32_t words = length * band;
    lda::Counts documents;
    std::vector<mf::Rating> plays;
    for (std::uint32_t row = 0; row < sizes_.documents; ++row) {
      lda::Count* const counts = documents.add_row(length);
      for (std::uint32_t at = 0; at < length; ++at) {
        const auto word = static_cast<std::uint32_t>(
            std::size_t{at} * band +
            scramble(row % 100 * 1000 + at * 10 + scramble(row + at) % 10) % band);
        counts[at] = {word, 1 + at % 3};
        plays.push_back({row, word, static_cast<float>(1 + at % 3)});
      }
    }
    std::printf("\n%zu counts of words in documents\n", plays.size());
    const auto steps = static_cast<std::size_t>(sizes_.iterations);
    const std::size_t width = std::min<std::size_t>(sizes_.documents, 128);
    time_beside_cpu("lda, with frozen sweeps", 0, [&](Context& context) {
      const lda::Options options{.topics = width, .iterations = steps, .sync = lda::Sync::frozen};
      return lda::fit(context, documents, words, options).log_likelihood;
    });
    time_beside_cpu("implicit ALS", 0.01, [&](Context& context) {
      const mf::Options options{
          .rank = width, .is_implicit = true, .iterations = steps, .lambda = 10};
      return mf::fit(context, {sizes_.documents, words, plays}, options).train_rmse;
    });
  }

  /// 200 overlapping blobs, so that clusters are fought over for many iterations.
  [[nodiscard]] Matrix<float> make_points() const {
    std::printf("\nk-means, %zu x %zu, k = %zu\n", sizes_.rows, sizes_.columns, sizes_.clusters);
    Matrix<float> points(sizes_.rows, sizes_.columns);
    const auto uniform = [](std::uint64_t at) {
      return static_cast<float>(scramble(at)) / 0x1p64F;
    };
    primitives::for_each(context_.threads(), points.rows(), [&](std::size_t row) {
      for (std::size_t column = 0; column < sizes_.columns; ++column) {
        points.row(row)[column] = uniform(~(scramble(row) % 200 * sizes_.columns + column)) -
                                  2 * uniform(row * sizes_.columns + column);
      }
    });
    return points;
  }

  void time_precision() {
    using precision::Operation;
    const Threads& threads = context_.threads();
    std::vector<double> values(sizes_.items);
    for (std::size_t at = 0; at < values.size(); ++at)
      values[at] = static_cast<double>(scramble(at)) * 0x1p-61;
    const auto terms = to_gpu(gpu_, values);
    double total = 0;
    std::printf("\nExtended precision\n");
    print("exact_sum", seconds_of([&] { total = precision::exact_sum(gpu_, terms).value(); }),
          8 * static_cast<double>(values.size()), memory_);
    require(total == precision::exact_sum(threads, values).value(), "exact_sum");

    for (const int bits : {106, 212, 256, 1024, 4096}) {
      const std::size_t count = 1 + sizes_.items / bits;
      precision::Array x(threads, precision::Format::of(bits), count);
      precision::Array result(threads, x.format(), count);
      convert(threads, std::span(values).first(count), x);
      apply(threads, Operation::sqrt, x, x);
      const auto gpu_x = upload(gpu_, x);
      auto gpu_result = upload(gpu_, result);
      for (const auto& [name, operation] : {std::pair{"add", Operation::add},
                                            {"multiply", Operation::multiply},
                                            {"divide", Operation::divide},
                                            {"exp", Operation::exp},
                                            {"sin", Operation::sin}}) {
        const auto rate = [&, chosen = operation](precision::Processor processor,
                                                  precision::ConstView in, precision::View out) {
          return static_cast<double>(count) / 1e6 / seconds_of([&] {
                   is_binary(chosen)
                       ? apply(processor, chosen, in, in.part(count - 1, count, -1), out)
                       : apply(processor, chosen, in, out);
                 });
        };
        std::printf("  %-9s%5d bits%12.2f million a second, and %.2f on the CPU\n", name, bits,
                    rate(gpu_, gpu_x, gpu_result), rate(threads, x, result));
      }
    }
  }

 private:
  [[nodiscard]] kmeans::Options options_for(RealMatrixView start) const {
    return {.clusters = static_cast<std::int32_t>(start.rows()),
            .max_iterations = sizes_.iterations,
            .tolerance = 0,
            .initial_centers = start};
  }

  double seconds_of(const std::function<void()>& work) {
    return best_seconds(sizes_.runs, [&] {
      work();
      gpu_.wait();
    });
  }

  static void print(const std::string& name, double seconds, double bytes, double ceiling) {
    std::printf("  %-44s%9.2f ms%9.1f GB/s   %4.0f%% of the ceiling\n", name.c_str(), 1e3 * seconds,
                bytes / seconds / 1e9, 100 * bytes / seconds / ceiling);
  }

  void print_flops(const std::string& name, double seconds, std::size_t rows) const {
    const double rate = 2 * static_cast<double>(rows * sizes_.columns * sizes_.clusters) / seconds;
    std::printf("  %-44s%9.2f ms%9.1f TFLOP/s%4.0f%% of the ceiling\n", name.c_str(), 1e3 * seconds,
                rate / 1e12, 100 * rate / flops_);
  }

  Sizes sizes_;
  Context context_;
  Gpu& gpu_;
  double memory_ = 0;
  double bus_ = 0;
  double flops_ = 0;
};
}  // namespace whorl::bench

int main(int argc, char** argv) try {
  using namespace whorl::bench;
  if (argc < 2) throw whorl::Error("usage: gpu_bench FOLDER [small]");
  whorl::Cluster alone;
  Bench bench(argc > 2 ? small : Sizes{}, alone);
  bench.measure_ceilings();
  bench.time_primitives();
  bench.time_precision();
  const auto points = bench.make_points();
  bench.time_screen(points.view());
  bench.time_towns();
  bench.time_kmeans(points.view(), argv[1]);
  bench.time_pls(points.view());
  bench.time_maps(points.view());
  bench.time_search();
  bench.time_proteins();
  bench.time_align();
  bench.time_variants();
  bench.time_graphs();
  bench.time_sql();
  bench.time_topics_and_factors();
} catch (const whorl::Error& error) {
  std::fprintf(stderr, "gpu_bench: %s\n", error.what());
  return 1;
}
