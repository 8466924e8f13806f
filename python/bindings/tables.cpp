#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "session.hpp"
#include "whorl/io/model_file.hpp"
#include "whorl/storage/output_file.hpp"

namespace whorl::python {
namespace {
nb::tuple to_python(io::NumericTable table, bool has_ids) {
  const nb::list ids = to_list(table.ids);
  const auto values =
      std::visit([](auto& matrix) { return to_array(std::move(matrix)); }, table.values);
  return nb::make_tuple(values, table.features(), has_ids ? nb::object(ids) : nb::none());
}
}  // namespace

void bind_tables(nb::module_& module) {
  nb::class_<io::Features>(module, "Features")
      .def(nb::init<std::vector<std::string>, bool>())
      .def_ro("names", &io::Features::names)
      .def_ro("named", &io::Features::named);
  nb::class_<io::ReadOptions>(module, "ReadOptions")
      .def(nb::init<>())
      .def_rw("columns", &io::ReadOptions::columns)
      .def_rw("id", &io::ReadOptions::id)
      .def_rw("like", &io::ReadOptions::like)
      .def_rw("drop_missing", &io::ReadOptions::drop_missing)
      .def_rw("keep_missing", &io::ReadOptions::keep_missing)
      .def_rw("pads_short_rows", &io::ReadOptions::pads_short_rows)
      .def_rw("header", &io::ReadOptions::header)
      .def_rw("delimiter", &io::ReadOptions::delimiter)
      .def_rw("decimal", &io::ReadOptions::decimal)
      .def_rw("encoding", &io::ReadOptions::encoding);

  module.def("read_table", [](Session& session, const nb::bytes& path,
                              const io::ReadOptions& options, bool is_shared) {
    const std::string name = path.c_str();
    io::NumericTable table;
    session.run([&](Context& context) {
      table = is_shared ? io::read_table(context, name, options)
                        : io::read_own_table(context, name, options);
    });
    return to_python(std::move(table), !options.id.empty());
  });
  nb::class_<io::SavedModel>(module, "SavedModel")
      .def_prop_ro("kind", [](const io::SavedModel& saved) { return saved.header.kind; });
  module.def("read_model", [](const nb::bytes& path) { return io::read_model(path.c_str()); });
  module.def("write_file", [](const nb::bytes& path, const std::string& text) {
    Cluster alone;
    OutputFile file(alone, path.c_str());
    file.write(text);
    OutputFile::commit(alone, {&file});
  });
  module.def("read_arrow_stream", [](Session& session, const nb::capsule& capsule,
                                     const io::ReadOptions& options) {
    auto* stream = static_cast<ArrowArrayStream*>(capsule.data("arrow_array_stream"));
    io::NumericTable table;
    session.run([&](Context& context) { table = io::read_arrow_stream(context, stream, options); });
    return to_python(std::move(table), !options.id.empty());
  });
}
}  // namespace whorl::python
