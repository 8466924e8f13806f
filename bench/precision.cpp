// usage: bench_precision [WORD]
// Times each operation on arrays in the cache, on one thread, beside QD, and checks that they
// agree.
#ifdef __FP_FAST_FMA
#define QD_FMS(a, b, c) __builtin_fma(a, b, -(c))
#endif
#include <fmt/format.h>
#include <qd/dd_real.h>
#include <qd/qd_real.h>

#include <random>
#include <vector>

#include "support/timing.hpp"
#include "whorl/core/simd.hpp"
#include "whorl/precision_arrays/operations.hpp"

namespace whorl::bench {
namespace {
using namespace precision;
constexpr std::size_t count = 2048;

struct Interval {
  double low;
  double high;
};

template <class Peer>
class Race {
 public:
  static constexpr int terms = sizeof(Peer) / sizeof(double);

  explicit Race(std::string_view wanted) : wanted_(wanted) {}

  template <class Function>
  void run(std::string_view name, Operation operation, Interval range, const Function& function) {
    if (name.find(wanted_) == std::string::npos) return;
    const auto [x, peer_x] = draw(range);
    const auto [y, peer_y] = draw({-8, 8});
    Array result(threads_, format_, count);
    std::vector<Peer> peer_result(count);
    const auto ours = [&, &x = x, &y = y] {
      is_binary(operation) ? apply(threads_, operation, x, y, result)
                           : apply(threads_, operation, x, result);
    };
    const auto theirs = [&, a = peer_x.data(), b = peer_y.data(), c = peer_result.data()] {
      for (std::size_t at = 0; at < count; ++at) c[at] = function(a[at], b[at]);
    };
    double own_time = 1;
    double peer_time = 1;
    for (int turn = 0; turn < 8; ++turn) {
      own_time = std::min(own_time, best_seconds(40, ours));
      peer_time = std::min(peer_time, best_seconds(peer_time < 1e-4 ? 40 : 1, theirs));
    }
    for (std::size_t at = 0; at < count; ++at) {
      Peer own;
      for (int place = 0; place < terms; ++place) own.x[place] = result.view().term(at, place);
      require(abs(own - peer_result[at]) <= std::ldexp(1, 20 - 53 * terms) * (1 + abs(own)),
              std::string(name));
    }
    fmt::print("{:<10}{:>5}{:>11.2f}{:>11.2f}{:>9.1f}\n", name, format_.bits,
               1e9 * peer_time / count, 1e9 * own_time / count, peer_time / own_time);
  }

 private:
  std::pair<Array, std::vector<Peer>> draw(Interval range) {
    Array numbers(threads_, format_, count);
    std::vector<Peer> copies(count);
    std::uniform_real_distribution values(range.low, range.high);
    for (std::size_t at = 0; at < count; ++at) {
      copies[at] = Peer(values(random_)) * 1000.0 / 1001.0 * 1002.0 / 1003.0;
      for (int place = 0; place < terms; ++place)
        numbers.view().set_term(at, place, copies[at].x[place]);
    }
    return {std::move(numbers), std::move(copies)};
  }

  std::string_view wanted_;
  Threads threads_{1};
  Format format_ = Format::of(53LL * terms);
  std::mt19937_64 random_;
};

template <class Peer>
void run_all(std::string_view wanted) {
  Race<Peer> race(wanted);
#define RACE(name, low, high, ...)              \
  race.run(#name, Operation::name, {low, high}, \
           [](const Peer& x, [[maybe_unused]] const Peer& y) { return __VA_ARGS__; })
  RACE(add, -8, 8, x + y);
  RACE(subtract, -8, 8, x - y);
  RACE(multiply, -8, 8, x * y);
  RACE(divide, -8, 8, x / y);
  RACE(sqrt, 0, 100, sqrt(x));
  RACE(cbrt, -100, 100, nroot(x, 3));
  RACE(exp, -20, 20, exp(x));
  RACE(log, 0, 100, log(x));
  RACE(log10, 0, 100, log10(x));
  RACE(pow, 0, 10, pow(x, y));
  RACE(sin, -10, 10, sin(x));
  RACE(cos, -10, 10, cos(x));
  RACE(tan, -10, 10, tan(x));
  RACE(asin, -1, 1, asin(x));
  RACE(acos, -1, 1, acos(x));
  RACE(atan, -10, 10, atan(x));
  RACE(atan2, -10, 10, atan2(x, y));
  RACE(sinh, -10, 10, sinh(x));
  RACE(cosh, -10, 10, cosh(x));
  RACE(tanh, -10, 10, tanh(x));
  RACE(asinh, -10, 10, asinh(x));
  RACE(acosh, 1.1, 10, acosh(x));
  RACE(atanh, -1, 1, atanh(x));
#undef RACE
}
}  // namespace
}  // namespace whorl::bench

int main(int argc, char** argv) try {
  using namespace whorl;
  use_simd(widest_simd());
  fmt::print("{}, nanoseconds for each number\n{:<10}{:>5}{:>11}{:>11}{:>9}\n", name(active_simd()),
             "", "bits", "QD", "Whorl", "ratio");
  bench::run_all<dd_real>(argc > 1 ? argv[1] : "");
  bench::run_all<qd_real>(argc > 1 ? argv[1] : "");
} catch (const whorl::Error& error) {
  fmt::print(stderr, "bench_precision: {}\n", error.what());
  return 1;
}
