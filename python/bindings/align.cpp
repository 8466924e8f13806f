#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>

#include "session.hpp"
#include "whorl/io/alignment_files.hpp"

namespace whorl::python {
namespace {
nb::bytes index(Session& session, const nb::bytes& reference, const nb::bytes& path, bool is_wide) {
  std::string saved;
  session.run([&, name = std::string(reference.c_str()),
               options = io::IndexOptions{path.c_str(), is_wide, true}](Context& context) {
    saved = io::open_index(context, name, options).path;
  });
  return nb::bytes(saved.c_str());
}

nb::dict align_files(Session& session, const io::AlignJob& job, const nb::bytes& index_path,
                     const nb::bytes& output_path) {
  io::AlignOutcome outcome;
  session.run([&, options = io::IndexOptions{index_path.c_str()},
               path = std::string(output_path.c_str())](Context& context) {
    Cluster& cluster = context.cluster();
    cluster.together([&] {
      if (cluster.is_root()) io::check(job);
    });
    OutputFile output(cluster, path);
    const align::Index index = io::open_index(context, job.layout.reference_path, options).index;
    std::optional<OutputFile> beside;
    if (const std::string name = io::path_of_sorted_index(job, index, path); !name.empty())
      beside.emplace(cluster, name);
    outcome = io::align_files(context, index, job, output, beside ? &*beside : nullptr);
    OutputFile::commit(cluster, beside ? std::vector{&output, &*beside} : std::vector{&output});
  });
  nb::dict figures;
  for (const auto& [name, count] : outcome.counts()) figures[name.c_str()] = count;
  for (const auto& [name, size] : outcome.insert_sizes()) figures[name.c_str()] = size;
  return figures;
}
}  // namespace

void bind_align(nb::module_& module) {
  using io::AlignJob;
  nb::class_<AlignJob>(module, "AlignJob")
      .def(nb::init<>())
      .def("set_reads",
           [](AlignJob& job, const nb::bytes& first, const nb::bytes& second, bool is_interleaved,
              int offset) { job.reads = {first.c_str(), second.c_str(), is_interleaved, offset}; })
      .def("set_options",
           [](AlignJob& job, int min_score, std::uint64_t seed,
              std::optional<std::pair<double, double>> sizes) {
             job.options = {.min_score = min_score, .seed = seed};
             if (sizes)
               job.options.insert_sizes = align::InsertSizes::around(sizes->first, sizes->second);
           })
      .def("set_layout", [](AlignJob& job, const nb::bytes& reference, const nb::bytes& output,
                            const std::string& format, std::optional<int> compression,
                            const std::string& read_group, bool is_sorted, bool marks_duplicates,
                            bool clips_softly, bool calls_parts_secondary) {
        job.layout = {io::alignment_format(format, output.c_str()),
                      compression,
                      read_group,
                      is_sorted,
                      marks_duplicates,
                      clips_softly,
                      calls_parts_secondary,
                      "",
                      reference.c_str()};
      });
  module.def("index", index);
  module.def("align", align_files);
}
}  // namespace whorl::python
