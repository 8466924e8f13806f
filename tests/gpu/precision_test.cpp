#include <cstdlib>

#include "gpu/on_gpu.hpp"
#include "precision/doubles.hpp"
#include "precision/samples.hpp"

namespace whorl::test {
namespace {
Array downloaded(Gpu& gpu, ConstView numbers) {
  Array array(one_thread(), numbers.format, numbers.size);
  download(gpu, numbers, array);
  return array;
}

/// Whether they differ by at most a unit in the last place.
bool are_neighbours(ConstView found, ConstView expected) {
  const auto text_of = [](ConstView number) { return to_hexadecimal(number, 0); };
  if (text_of(found) == text_of(expected)) return true;
  const auto with = [](Operation operation, ConstView x, ConstView y) {
    return applied(one_thread(), operation, x, y);
  };
  const Array share = with(Operation::divide, with(Operation::subtract, found, expected), expected);
  const int bits = found.format.bits;
  const Array unit = array_of(bits, {std::string("0x1p").append(std::to_string(1 - bits))});
  const std::string side =
      text_of(with(Operation::compare, with(Operation::abs, share, share), unit));
  return side == "-0x1p0" || side == "0x0p0";
}

class PrecisionOnGpu : public OnGpu {
 protected:
  static void compare(Gpu& gpu, const NamedOperation& named, ConstView x, ConstView y) {
    const Array expected = applied(one_thread(), named.operation, x, y);
    const Array found =
        downloaded(gpu, applied(gpu, named.operation, upload(gpu, x), upload(gpu, y)));
    const bool may_differ =
        x.format.terms == 0 && precision::detail::is_approximated(named.operation);
    for (std::size_t at = 0; at < x.size; ++at) {
      const ConstView one = found.view().part(at, 1);
      const ConstView other = expected.view().part(at, 1);
      ASSERT_TRUE(may_differ ? are_neighbours(one, other) : words_of(one) == words_of(other))
          << named.name << '(' << to_hexadecimal(x, at) << ", " << to_hexadecimal(y, at) << ") at "
          << x.format.bits << " bits is " << to_hexadecimal(one, 0) << ", not "
          << to_hexadecimal(other, 0);
    }
  }
};

TEST_F(PrecisionOnGpu, EveryOperationAgreesWithTheCpu) {
  const Context context = open();
  // The long tests set this.
  const std::size_t effort = std::getenv("RC_PARAMS") != nullptr ? 20 : 1;
  for (const int bits : {106, 212, 5, 64, 127, 128, 256, 333, 512, 1024, 2000, 4096}) {
    Sampler sampler(bits, bits);
    for (const auto& named : all_operations) {
      const int weight = precision::detail::is_approximated(named.operation) ? 6'000 : 60'000;
      const auto [x, y] = sampler.operands(named.operation, effort * (2 + weight / (bits + 100)));
      compare(*context.gpu(), named, x, y);
      if (bits != 106 && bits != 212 && bits != 128) continue;
      const auto [one, other] = special_pairs(bits);
      compare(*context.gpu(), named, one, other);
    }
  }
}

TEST_F(PrecisionOnGpu, ManyDigitsEndWhereMpfrsRangeDoes) {
  const Context context = open();
  const Array x =
      array_of(100, {"0x1p1073741822", "0x1p-1073741824", "0x3p-1073741824", "1e9", "-1e9"});
  const Array y = array_of(100, {"2", "0.5", "0.25", "1e8", "1e8"});
  for (const NamedOperation named : {NamedOperation{Operation::multiply, "multiply"},
                                     {Operation::divide, "divide"},
                                     {Operation::add, "add"},
                                     {Operation::exp, "exp"},
                                     {Operation::log, "log"},
                                     {Operation::pow, "pow"}})
    compare(*context.gpu(), named, x, y);
  const Array wide(*context.gpu(), Format::of(4097), 1);
  EXPECT_THROW(applied(*context.gpu(), Operation::add, wide, wide), UsageError);
  EXPECT_THROW(applied(*context.gpu(), Operation::add, x, y), UsageError);
}

TEST_F(PrecisionOnGpu, TotalsAndOrdersHaveTheCpusBits) {
  const Context context = open();
  Gpu& gpu = *context.gpu();
  for (const int bits : {106, 212, 300}) {
    auto [x, y] = Sampler(2, bits).operands(Operation::add, 999);
    for (Array* array : {&x, &y}) apply(one_thread(), Operation::asinh, *array, *array);
    const auto results = [](precision::Processor processor, Array one, const Array& other) {
      std::vector<Array> all;
      all.emplace_back(processor, one.format(), one.size());
      sort(processor, one, all.back());
      all.emplace_back(processor, one.format(), 9);
      reduce(processor, Operation::add, other, all.back());
      Array totals(one_thread(), one.format(), 2);
      sum(processor, one.view().part(1, 400, 2), totals.view().part(0, 1));
      dot(processor, one, other, totals.view().part(1, 1));
      scan(processor, Operation::add, one);
      all.push_back(std::move(one));
      std::vector<std::vector<std::uint64_t>> words{words_of(totals)};
      for (const Array& array : all)
        words.push_back(processor.gpu != nullptr ? words_of(downloaded(*processor.gpu, array))
                                                 : words_of(array));
      const auto indices = order(processor, other);
      words.emplace_back(indices.begin(), indices.end());
      return words;
    };
    const auto found = results(gpu, upload(gpu, x), upload(gpu, y));
    EXPECT_EQ(found, results(one_thread(), std::move(x), y));
  }
}

TEST_F(PrecisionOnGpu, ExactSumsAndDotsHaveTheCpusBits) {
  const Context context = open();
  Gpu& gpu = *context.gpu();
  const auto check = [&](const std::vector<double>& x, const std::vector<double>& y) {
    EXPECT_THAT(precision::exact_sum(gpu, to_gpu(gpu, x)).value(),
                testing::NanSensitiveDoubleNear(precision::exact_sum(one_thread(), x).value(), 0));
    EXPECT_THAT(
        precision::exact_dot(gpu, to_gpu(gpu, x), to_gpu(gpu, y)).value(),
        testing::NanSensitiveDoubleNear(precision::exact_dot(one_thread(), x, y).value(), 0));
  };
  for (const int reach : {10, 300, 1023}) {
    auto x = drifting_doubles(reach, 30'000, reach);
    auto y = drifting_doubles(reach + 1, 30'000, reach);
    check(x, y);
    for (std::size_t at = x.size(); at-- > 3;) {
      x.push_back(-x[at]);
      y.push_back(y[at]);
    }
    check(x, y);
  }
  check({}, {});
  check({1, HUGE_VAL}, {2, -3});
  check({-HUGE_VAL, HUGE_VAL}, {0, 1});
}
}  // namespace
}  // namespace whorl::test
