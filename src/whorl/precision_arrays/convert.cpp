#include "whorl/precision/mpfr_number.hpp"
#include "whorl/precision_arrays/engine.hpp"
#include "whorl/primitives/map.hpp"

namespace whorl::precision {
void convert(const Threads& threads, ConstView from, View to) {
  detail::require_alike(threads, {from});
  detail::require_alike(threads, {to});
  from = detail::spread_to(to.size, from);
  primitives::for_each(threads, to.size, [=](std::size_t item) { convert_one(from, to, item); });
}

void convert(const Threads& threads, std::span<const double> from, View to) {
  detail::require_alike(threads, {to});
  detail::require_size(to.size, from.size());
  const int terms = to.format.terms;
  primitives::for_each(threads, to.size, [=](std::size_t item) {
    const double value = std::isnan(from[item]) ? detail::not_a_number : from[item];
    for (int at = 0; at < terms; ++at) to.set_term(item, at, at == 0 ? value : 0);
    if (terms == 0)
      detail::store_limbs(detail::Limbs<1>(value), to.at(item), to.word_step, to.format.bits);
  });
}

void convert(const Threads& threads, ConstView from, std::span<double> to) {
  detail::require_alike(threads, {from});
  detail::require_size(to.size(), from.size);
  primitives::for_each(threads, to.size(),
                       [=](std::size_t item) { to[item] = detail::double_at(from, item); });
}

void remainders(const Threads& threads, ConstView x, ConstView y, View result) {
  detail::require_alike(threads, {x, y, result});
  x = detail::spread_to(result.size, x);
  y = detail::spread_to(result.size, y);
  threads.for_ranges(result.size, 256, [&](Range run, std::size_t) {
    detail::Mpfr rest(x.format);
    detail::Mpfr divisor(x.format);
    for (std::size_t item = run.begin; item < run.end; ++item) {
      rest.load(x, item);
      divisor.load(y, item);
      mpfr_fmod(rest.get(), rest.get(), divisor.get(), MPFR_RNDN);
      rest.store(result, item);
    }
  });
}
}  // namespace whorl::precision
