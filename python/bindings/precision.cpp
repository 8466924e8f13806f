#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "session.hpp"
#include "whorl/precision/text.hpp"
#include "whorl/precision_arrays/operations.hpp"

namespace whorl::python {
namespace {
using namespace precision;

/// A row of words for each number.
template <class Word>
using Words = nb::ndarray<Word, nb::ndim<2>, nb::device::cpu>;
using In = Words<const std::uint64_t>;
using Out = Words<std::uint64_t>;
using Doubles = Input<double, 1>;
using Span = std::span<const double>;

template <class Word>
BasicView<Word> view_of(int bits, const Words<Word>& words) {
  const Format format = Format::of(bits);
  if (std::cmp_not_equal(words.shape(1), format.words()))
    throw nb::type_error("the words don't match the bits");
  return {format, words.shape(0), words.data(), words.stride(0), words.stride(1)};
}

/// Calls work(context, run) for runs of `items` without the GIL. Signals are heard between them, so
/// a run is as long as takes a moment, and fits a GPU.
template <class Work>
void in_runs(Session& session, Format format, std::size_t items, const Work& work) {
  const Context& context = session.context();
  const std::size_t words = format.words();
  const std::size_t length =
      context.gpu() != nullptr
          ? std::max<std::size_t>(
                std::min<std::size_t>(context.gpu()->free_bytes(), 1 << 30) / 64 / words, 1)
          : context.threads().count() *
                divide_up(format.terms > 0 ? 1 << 24 : 1 << 20, words * words);
  for (std::size_t first = 0; first < items; first += length) {
    session.run_briefly(
        [&](Context& own) { work(own, Range{first, std::min(items, first + length)}); });
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  }
}

template <class Word>
BasicView<Word> part_of(BasicView<Word> view, Range run) {
  return view.part(run.begin, run.size());
}

/// Calls work(processor, x, y, result) where the session works, with copies if that is a GPU.
template <class Work>
void on_device(Context& context, ConstView x, ConstView y, View result, const Work& work) {
  if (context.gpu() == nullptr) return work(context.threads(), x, y, result);
  Gpu& gpu = *context.gpu();
  Array found(gpu, result.format, result.size);
  work(gpu, upload(gpu, x), upload(gpu, y), found);
  download(gpu, found, result);
}

void apply_to(Session& session, Operation operation, int bits, const In& x, const In& y,
              const Out& out) {
  const View result = view_of(bits, out);
  in_runs(session, result.format, result.size, [&](Context& context, Range run) {
    on_device(context, part_of(view_of(bits, x), run),
              part_of(view_of(bits, y), is_binary(operation) ? run : Range{}), part_of(result, run),
              [&](Processor processor, ConstView one, ConstView other, View target) {
                is_binary(operation) ? apply(processor, operation, one, other, target)
                                     : apply(processor, operation, one, target);
              });
  });
}

/// It is a scan if the result is as long as `x`.
void fold(Session& session, Operation operation, int bits, const In& x, std::size_t columns,
          const Out& out) {
  session.run_briefly([&](Context& context) {
    const ConstView rows = view_of(bits, x);
    on_device(context, rows, part_of(rows, {}), view_of(bits, out),
              [&](Processor processor, ConstView numbers, ConstView, View result) {
                if (result.size != numbers.size)
                  return reduce(processor, operation, numbers, result);
                apply(processor, Operation::copy, numbers, result);
                scan(processor, operation, result, columns);
              });
  });
}

/// Calls work(processor, numbers) for a result that is on the host in any case.
template <class Work>
void with_numbers(Session& session, ConstView numbers, const Work& work) {
  session.run_briefly([&](Context& context) {
    context.gpu() == nullptr ? work(context.threads(), numbers)
                             : work(*context.gpu(), upload(*context.gpu(), numbers));
  });
}

/// Of all ranks' terms. add(processor, x, y) gives the total of some.
template <class Add>
double exact_total(Session& session, Span one, Span other, const Add& add) {
  double value = 0;
  session.run_briefly([&](Context& context) {
    auto total = add(context.threads(), one.first(0), other.first(0));
    if (Gpu* gpu = context.gpu(); gpu == nullptr) {
      total = add(context.threads(), one, other);
    } else {
      const std::size_t chunk = std::max<std::size_t>(gpu->free_bytes() / 32, 1);
      for (std::size_t first = 0; first < one.size(); first += chunk) {
        const std::size_t count = std::min(chunk, one.size() - first);
        total += add(*gpu, to_gpu(*gpu, one.subspan(first, count)),
                     to_gpu(*gpu, other.empty() ? other : other.subspan(first, count)));
      }
    }
    value = context.cluster().allreduce(total, Sum{}).value();
  });
  return value;
}

void bind_conversions(nb::module_& module) {
  module.def("words_in", [](std::int64_t bits) { return Format::of(bits).words(); });
  module.def("has_planes", [](std::int64_t bits) { return Format::of(bits).terms > 0; });
  module.def("plane_words", &Array::plane_words);
  module.def("from_doubles", [](Session& session, const Doubles& from, int bits, const Out& to) {
    session.run_briefly([&](Context& context) {
      convert(context.threads(), std::span(from.data(), from.size()), view_of(bits, to));
    });
  });
  module.def("to_doubles", [](Session& session, int bits, const In& from) {
    Buffer<double> values(from.shape(0));
    session.run_briefly([&](Context& own) { convert(own.threads(), view_of(bits, from), values); });
    return to_array(std::move(values));
  });
  module.def("convert",
             [](Session& session, int bits, const In& from, int new_bits, const Out& to) {
               session.run_briefly([&](Context& own) {
                 convert(own.threads(), view_of(bits, from), view_of(new_bits, to));
               });
             });
  module.def("parse", [](Session& session, const std::vector<std::string_view>& texts, int bits,
                         const Out& out) {
    const View numbers = view_of(bits, out);
    in_runs(session, {bits}, texts.size(), [&](Context& context, Range run) {
      context.threads().for_each(run.size(), [&](std::size_t index, std::size_t) {
        const std::size_t at = run.begin + index;
        try {
          parse(texts[at], numbers, at);
        } catch (const InputError& error) {
          if (texts.size() == 1) throw;
          throw InputError("value " + std::to_string(at) + ": " + error.what());
        }
      });
    });
  });
  module.def("to_texts", [](Session& session, int bits, const In& words, int digits) {
    const ConstView numbers = view_of(bits, words);
    std::vector<std::string> texts(numbers.size);
    in_runs(session, {bits}, texts.size(), [&](Context& context, Range run) {
      context.threads().for_each(run.size(), [&](std::size_t index, std::size_t) {
        const std::size_t at = run.begin + index;
        texts[at] = digits < 0 ? to_hexadecimal(numbers, at) : to_string(numbers, at, digits);
      });
    });
    return texts;
  });
}
}  // namespace

void bind_precision(nb::module_& module) {
  nb::enum_<Operation> operations(module, "Operation");
#define WHORL_VALUE(name) operations.value(#name, Operation::name);
  WHORL_OPERATIONS(WHORL_VALUE)
#undef WHORL_VALUE
  bind_conversions(module);
  module.def("apply", apply_to);
  module.def("fold", fold);
  module.def(
      "remainders", [](Session& session, int bits, const In& x, const In& y, const Out& out) {
        session.run_briefly([&](Context& context) {
          remainders(context.threads(), view_of(bits, x), view_of(bits, y), view_of(bits, out));
        });
      });
  module.def("sum", [](Session& session, int bits, const In& x, const Out& out) {
    with_numbers(session, view_of(bits, x), [&](Processor processor, ConstView numbers) {
      sum(processor, numbers, view_of(bits, out));
    });
  });
  module.def("order", [](Session& session, int bits, const In& x) {
    Buffer<std::uint64_t> indices;
    with_numbers(session, view_of(bits, x), [&](Processor processor, ConstView numbers) {
      indices = order(processor, numbers);
    });
    return to_array(std::move(indices));
  });
  module.def("exact_sum", [](Session& session, const Doubles& x) {
    return exact_total(
        session, {x.data(), x.size()}, {},
        [](Processor processor, Span terms, Span) { return exact_sum(processor, terms); });
  });
  module.def("exact_dot", [](Session& session, const Doubles& x, const Doubles& y) {
    return exact_total(session, {x.data(), x.size()}, {y.data(), y.size()}, exact_dot);
  });
}
}  // namespace whorl::python
