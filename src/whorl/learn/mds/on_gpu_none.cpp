// For builds without the CUDA toolkit, in which no context has a GPU.
#include "whorl/learn/mds/on_gpu.hpp"

namespace whorl::mds {
template <class Real>
std::vector<Real> pass_over(Gpu& /*gpu*/, const Pass<Real>& /*pass*/,
                            std::span<const Tile<Real>> /*tiles*/, std::int64_t* /*sums*/,
                            std::size_t /*points*/, double /*scale*/) {
  throw Error(survey_gpus().why_none);
}

template std::vector<float> pass_over(Gpu&, const Pass<float>&, std::span<const Tile<float>>,
                                      std::int64_t*, std::size_t, double);
template std::vector<double> pass_over(Gpu&, const Pass<double>&, std::span<const Tile<double>>,
                                       std::int64_t*, std::size_t, double);

void place_rows(Gpu& /*gpu*/, Pass<float> /*pass*/, MatrixView<const float> /*fitted*/,
                float /*tolerance*/, MatrixView<const float> /*rows*/, MatrixView<float> /*places*/,
                std::span<std::int32_t> /*twins*/) {
  throw Error(survey_gpus().why_none);
}
}  // namespace whorl::mds
