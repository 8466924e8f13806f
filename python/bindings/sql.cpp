#include <arrow/c/abi.h>
#include <nanobind/stl/string.h>

#include "session.hpp"
#include "whorl/io/query.hpp"

namespace whorl::python {
void bind_sql(nb::module_& module) {
  module.def("query",
             [](Session& session, const std::string& text, const nb::dict& named,
                const io::ReadOptions& layout, const std::string& wanted) -> nb::object {
               std::map<std::string, io::QueryTable> tables;
               for (const auto [name, table] : named) {
                 io::QueryTable& entry = tables[nb::cast<std::string>(name)];
                 if (nb::isinstance<nb::bytes>(table)) {
                   entry = nb::borrow<nb::bytes>(table).c_str();
                 } else {
                   entry = static_cast<ArrowArrayStream*>(
                       nb::cast<nb::capsule>(table).data("arrow_array_stream"));
                 }
               }
               auto* const stream = new ArrowArrayStream{};
               nb::capsule result(stream, "arrow_array_stream", [](void* held) noexcept {
                 const std::unique_ptr<ArrowArrayStream> own(static_cast<ArrowArrayStream*>(held));
                 if (own->release != nullptr) own->release(own.get());
               });
               std::string plan;
               session.run([&](Context& context) {
                 const io::Query query(context, text, tables, layout);
                 if (wanted == "rows") return query.to_arrow(stream);
                 plan = wanted == "plan" ? query.explain() : query.analyze();
               });
               return wanted == "rows" ? nb::object(std::move(result)) : nb::cast(plan);
             });
}
}  // namespace whorl::python
