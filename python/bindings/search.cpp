#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>

#include "session.hpp"
#include "whorl/io/hits/fields.hpp"
#include "whorl/io/nucleotide_files.hpp"

namespace whorl::python {
namespace {
/// A path or FASTA text, and whether it is text.
using Source = std::pair<nb::bytes, bool>;

sequence::Nucleotides read(Context& context, std::string_view bytes, bool is_text,
                           const std::string& name, io::IfEmpty if_empty, bool is_cached) {
  if (is_text) return io::parse_nucleotides(context, bytes, name, if_empty);
  if (is_cached) return io::read_nucleotides_cached(context, std::string(bytes));
  return io::read_nucleotides(context, std::string(bytes), if_empty);
}

template <class Number>
nb::object to_python(std::span<const Number> cells) {
  Buffer<Number> copy(cells.size());
  std::ranges::copy(cells, copy.data());
  return to_array(std::move(copy));
}

nb::object to_python(std::span<const std::string> cells) {
  nb::list texts;
  for (const std::string& cell : cells) texts.append(cell);
  return texts;
}

nb::dict run(Session& session, const Source& queries, const Source& database, bool is_cached,
             search::Options options, const std::string& names) {
  const std::vector<io::HitField> fields = io::hit_fields(names);
  options.wants_blocks = std::ranges::any_of(fields, &io::HitField::needs_blocks);
  options = search::settled(options);
  io::HitTable table(fields);
  const auto view = [](const Source& source) {
    return std::string_view(source.first.c_str(), source.first.size());
  };
  session.run([&, across = view(queries), down = view(database)](Context& context) {
    const io::Searched searched{
        read(context, across, queries.second, "the queries", io::IfEmpty::warn, false),
        read(context, down, database.second, "the database", io::IfEmpty::fail, is_cached)};
    search::run(context, searched.queries, searched.database, options,
                [&](const search::QueryHits& found) {
                  io::for_each_row(searched, found, [&](const io::HitRow& row) { table.add(row); });
                });
    table.share(context.cluster());
  });
  nb::dict columns;
  for (const io::Column& column : table.columns()) {
    const char* const name = column.names.front().c_str();
    if (const auto* texts = std::get_if<std::span<const std::string>>(&column.values))
      columns[name] = to_python(*texts);
    if (const auto* wholes = std::get_if<std::span<const std::int64_t>>(&column.values))
      columns[name] = to_python(*wholes);
    if (const auto* reals = std::get_if<std::span<const double>>(&column.values))
      columns[name] = to_python(*reals);
  }
  return columns;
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
      .def_rw("min_identity", &Options::min_identity)
      .def_rw("min_coverage", &Options::min_coverage)
      .def_rw("max_subjects", &Options::max_subjects)
      .def_rw("max_hits_per_subject", &Options::max_hits_per_subject);
  module.def("search", run);
}
}  // namespace whorl::python
