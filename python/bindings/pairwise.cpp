#include "sequences.hpp"
#include "whorl/io/pair_tables.hpp"
#include "whorl/io/sequence_files.hpp"

namespace whorl::python {
namespace {
using sequence::Residues;

/// It holds nothing of Python's, so it can be called without the GIL.
auto reader_of(const Source& source, const char* text_name) {
  return [text_name, bytes = view_of(source), is_text = source.second](Context& context) {
    return is_text ? io::parse_sequences<Residues>(context, bytes, text_name)
                   : io::read_sequences<Residues>(context, std::string(bytes));
  };
}

nb::dict align(Session& session, const Source& queries, const std::optional<Source>& targets,
               pairwise::Options options, bool wants_cigars) {
  if (wants_cigars) options.detail = pairwise::Detail::cigar;
  pairwise::check(options);
  const auto read_queries = reader_of(queries, "the queries");
  const auto read_targets = reader_of(targets ? *targets : queries, "the targets");
  std::optional<io::PairTable> table;
  session.run([&](Context& context) {
    const Residues across = read_queries(context);
    const auto down = targets ? std::optional(read_targets(context)) : std::nullopt;
    table.emplace(across, down.value_or(across), wants_cigars);
    pairwise::run(context, across, down, options, [&](auto pairs) { table->add(pairs); });
    table->share(context.cluster());
  });
  return table ? to_python(table->columns()) : nb::dict();
}

nb::object distances(Session& session, const Source& source, pairwise::Options options) {
  options.detail = pairwise::Detail::identity;
  pairwise::check(options);
  Matrix<double> square;
  session.run([&, read = reader_of(source, "the sequences")](Context& context) {
    const Residues sequences = read(context);
    io::Distances triangle(context, sequences);
    pairwise::run(context, sequences, std::nullopt, options,
                  [&](auto pairs) { triangle.add(pairs); });
    square = triangle.square(context.cluster());
  });
  return to_array(std::move(square));
}
}  // namespace

void bind_pairwise(nb::module_& module) {
  using pairwise::Options;
  nb::class_<Options>(module, "PairwiseOptions")
      .def("__init__",
           [](Options* self, const std::string& mode, const std::string& matrix) {
             new (self) Options{.mode = pairwise::mode_named(mode), .matrix = matrix};
           })
      .def_rw("match", &Options::match)
      .def_rw("mismatch", &Options::mismatch)
      .def_rw("gap_open", &Options::gap_open)
      .def_rw("gap_extend", &Options::gap_extend);
  module.def("pairwise", align, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg());
  module.def("pairwise_distances", distances);
}
}  // namespace whorl::python
