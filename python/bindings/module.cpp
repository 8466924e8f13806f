#include <nanobind/stl/string_view.h>

#include "session.hpp"
#include "whorl/core/version.hpp"
#include "whorl/io/urls.hpp"
#include "whorl/storage/objects.hpp"

NB_MODULE(_core, module) {  // NOLINT
  using namespace whorl;
  nanobind::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    // A message may quote a file's name or cell, which needn't be UTF-8.
    const auto raise = [](PyObject* type, const Error& error) {
      PyErr_Format(type, "%s", without_credentials(error.what()).c_str());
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
  io::enable_urls();
  module.def("is_url", [](const nanobind::bytes& path) { return is_url(path.c_str()); });
  module.def("is_present", [](const nanobind::bytes& path) { return is_present(path.c_str()); });
  module.def("are_one_file", [](const nanobind::bytes& one, const nanobind::bytes& other) {
    return are_one_file(one.c_str(), other.c_str());
  });
  module.def("open_to_read", [](const nanobind::bytes& path) {
    Descriptor file = open_to_read(path.c_str());
    drop_copy(path.c_str());
    return file.release();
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
