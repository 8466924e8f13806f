#include <nanobind/stl/string_view.h>

#include "session.hpp"
#include "whorl/core/version.hpp"

NB_MODULE(_core, module) {  // NOLINT
  using namespace whorl;
  nanobind::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    // A message may quote a file's name or cell, which needn't be UTF-8.
    const auto raise = [](PyObject* type, const Error& error) {
      PyErr_Format(type, "%s", error.what());
    };
    try {
      std::rethrow_exception(thrown);
    } catch (const InputError& error) {
      raise(PyExc_ValueError, error);
    } catch (const UsageError& error) {
      raise(PyExc_ValueError, error);
    } catch (const FileError& error) {
      raise(PyExc_OSError, error);
    } catch (const Error& error) {
      raise(PyExc_RuntimeError, error);
    }
  });
  module.attr("version") = version();
  python::bind_session(module);
  python::bind_tables(module);
  python::bind_align(module);
  python::bind_variants(module);
  python::bind_graph(module);
  python::bind_kmeans(module);
  python::bind_lda(module);
  python::bind_maps(module);
  python::bind_mf(module);
  python::bind_pairwise(module);
  python::bind_pls(module);
  python::bind_precision(module);
  python::bind_search(module);
  python::bind_sql(module);
}
