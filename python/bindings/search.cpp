#include "sequences.hpp"
#include "whorl/io/hits/fields.hpp"

namespace whorl::python {
namespace {
nb::dict run(Session& session, const Source& queries, const Source& database, bool is_cached,
             search::Options options, const std::string& names) {
  const std::vector<io::HitField> fields = io::hit_fields(names);
  options.wants_blocks = std::ranges::any_of(fields, &io::HitField::needs_blocks);
  options = search::settled(options);
  io::HitTable table(fields);
  session.run([&, across = view_of(queries), down = view_of(database)](Context& context) {
    const io::Searched searched{
        io::Sequences::read(context, options.task, across, {.may_be_empty = true},
                            queries.second ? "the queries" : ""),
        io::Sequences::read(context, options.task, down, {.is_cached = is_cached},
                            database.second ? "the database" : "")};
    searched.run(context, options, [&](const search::QueryHits& found) {
      io::for_each_row(searched, found, [&](const io::HitRow& row) { table.add(row); });
    });
    table.share(context.cluster());
  });
  return to_python(table.columns());
}
}  // namespace

void bind_search(nb::module_& module) {
  using search::Options;
  nb::class_<Options>(module, "SearchOptions")
      .def("__init__",
           [](Options* self, const std::string& task, const std::string& strand,
              const std::string& topology) {
             new (self) Options{.task = search::task_named(task),
                                .strand = search::strand_named(strand),
                                .topology = pipeline::topology_named(topology)};
           })
      .def_rw("evalue", &Options::evalue)
      .def_rw("dust", &Options::dust)
      .def_rw("word_size", &Options::word_size)
      .def_rw("reward", &Options::reward)
      .def_rw("penalty", &Options::penalty)
      .def_rw("gap_open", &Options::gap_open)
      .def_rw("gap_extend", &Options::gap_extend)
      .def_rw("matrix", &Options::matrix)
      .def("adjust", [](Options& self,
                        int number) { self.adjustment = static_cast<search::Adjustment>(number); })
      .def_rw("threshold", &Options::word_threshold)
      .def_rw("window_size", &Options::hit_window)
      .def_rw("seg", &Options::seg)
      .def_rw("soft_masking", &Options::soft_masking)
      .def_rw("min_identity", &Options::min_identity)
      .def_rw("min_coverage", &Options::min_coverage)
      .def_rw("max_subjects", &Options::max_subjects)
      .def_rw("max_hits_per_subject", &Options::max_hits_per_subject);
  module.def("search", run);
}
}  // namespace whorl::python
