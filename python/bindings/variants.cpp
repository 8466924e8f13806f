#include <nanobind/stl/vector.h>

#include <deque>

#include "sequences.hpp"
#include "whorl/io/variant_files.hpp"

namespace whorl::python {
namespace {
std::vector<std::string> paths_of(const std::vector<nb::bytes>& given) {
  std::vector<std::string> paths;
  paths.reserve(given.size());
  for (const nb::bytes& path : given) paths.emplace_back(path.c_str());
  return paths;
}

nb::dict to_dict(const std::vector<std::pair<std::string, std::uint64_t>>& counts) {
  nb::dict figures;
  for (const auto& [name, count] : counts) figures[name.c_str()] = count;
  return figures;
}

nb::dict call_variants(Session& session, const io::CallJob& job, const nb::bytes& output_path) {
  io::CallOutcome outcome;
  session.run([&, path = std::string(output_path.c_str())](Context& context) {
    std::deque<OutputFile> files;
    std::vector<OutputFile*> all;
    const auto open = [&](const std::string& name) -> OutputFile& {
      return *all.emplace_back(&files.emplace_back(context.cluster(), name));
    };
    outcome = io::call_files(context, job, open(path), open);
    OutputFile::commit(context.cluster(), all);
  });
  return to_dict(outcome.counts());
}

nb::tuple estimate(Session& session, const io::FrequencyJob& job) {
  io::FrequencyTable table;
  maf::Summary summary;
  session.run([&](Context& context) {
    summary =
        io::estimate_frequencies(context, job, [&](const maf::Rows& rows) { table.add(rows); });
    table.share(context.cluster());
  });
  return nb::make_tuple(to_python(table.columns()), to_python<double>(summary.spectrum),
                        to_dict(io::counts_of(summary)));
}

void bind_jobs(nb::module_& module) {
  using Paths = std::vector<nb::bytes>;
  nb::class_<io::CallJob>(module, "CallJob")
      .def("__init__",
           [](io::CallJob* self, const nb::bytes& reference, const Paths& alignments,
              const std::string& sample, const io::Regions& regions, const nb::bytes& known,
              const std::string& format, const nb::bytes& output) {
             new (self) io::CallJob{.reference = reference.c_str(),
                                    .alignments = paths_of(alignments),
                                    .sample = sample,
                                    .regions = regions,
                                    .known_sites = known.c_str(),
                                    .format = io::variant_format(format, output.c_str())};
           })
      .def(
          "set_reads",
          [](io::CallJob& job, const nb::bytes& first, const nb::bytes& second, bool is_interleaved,
             int offset, const nb::bytes& index, std::uint64_t seed, bool marks_duplicates) {
            job.reads = {first.c_str(), second.c_str(), is_interleaved, offset};
            job.index.path = index.c_str();
            job.seed = seed;
            job.marks_duplicates = marks_duplicates;
          })
      .def("set_options", [](io::CallJob& job, int ploidy, const call::Weighing& weighing,
                             double indels, double ratio, double min_quality, bool has_blocks) {
        job.options = {ploidy, weighing, indels, ratio, min_quality, has_blocks};
      });
  nb::class_<io::FrequencyJob>(module, "FrequencyJob")
      .def("__init__",
           [](io::FrequencyJob* self, const Paths& inputs, const io::Regions& regions,
              const nb::bytes& reference, const call::Weighing& weighing, bool has_all_sites) {
             new (self) io::FrequencyJob{paths_of(inputs),  regions,  {},
                                         reference.c_str(), weighing, has_all_sites};
           })
      .def("set_options", [](io::FrequencyJob& job, int ploidy, double min_ratio,
                             double min_frequency, bool wants_spectrum, bool is_folded) {
        job.options = {ploidy, min_ratio, min_frequency, wants_spectrum, is_folded};
      });
}
}  // namespace

void bind_variants(nb::module_& module) {
  nb::class_<call::Weighing>(module, "Weighing").def(nb::init<int, int, bool, double>());
  nb::class_<io::Regions>(module, "Regions")
      .def("__init__", [](io::Regions* self, const std::vector<std::string>& named,
                          const nb::bytes& bed) { new (self) io::Regions{named, bed.c_str()}; });
  bind_jobs(module);
  module.def("call", call_variants);
  module.def("maf", estimate);
}
}  // namespace whorl::python
