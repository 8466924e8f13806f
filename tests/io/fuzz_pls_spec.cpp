#include <cstdint>
#include <cstdlib>

#include "whorl/learn/pls/assessment.hpp"

// An accepted spec can be fitted to some covariances, or names its fault.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace whorl;
  try {
    const pls::Spec spec({reinterpret_cast<const char*>(data), size});
    const std::size_t columns = spec.columns().size();
    Matrix<double> covariances(columns, columns);
    std::ranges::fill(covariances.values(), 1);
    for (std::size_t column = 0; column < columns; ++column) covariances.row(column)[column] = 2;
    const pls::Options options{.max_iterations = 50};
    pls::Fit fit(spec.model(), options, {columns});
    fit.moments().take_covariances(covariances.view(), 100);
    if (const pls::Fault fault = fit.estimate()) throw InputError(fit.explain(fault));
    if (!std::isfinite(pls::Assessment(spec.model()).values(fit).front())) std::abort();
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
