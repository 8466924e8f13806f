#include "whorl/sequence/search/protein/significance.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <numbers>

#include "whorl/core/error.hpp"

namespace whorl::search::protein {
namespace {
/// The figures that NCBI publishes with BLAST+.
constexpr auto simulated = std::to_array<Simulated>({
    {"BLOSUM45", 0, 0, {0.2291, 0.0924, 0.2514, 0.9113, -5.7}, 9.61106, 9.61106},
    {"BLOSUM45", 13, 3, {0.207, 0.049, 0.14, 1.5, -22}, 35.8559, 35.9639},
    {"BLOSUM45", 12, 3, {0.199, 0.039, 0.11, 1.8, -34}, 45.6936, 45.8517},
    {"BLOSUM45", 11, 3, {0.19, 0.031, 0.095, 2, -38}, 62.8741, 63.1037},
    {"BLOSUM45", 10, 3, {0.179, 0.023, 0.075, 2.4, -51}, 88.2868, 88.6391},
    {"BLOSUM45", 16, 2, {0.21, 0.051, 0.14, 1.5, -24}, 36.2798, 36.4524},
    {"BLOSUM45", 15, 2, {0.203, 0.041, 0.12, 1.7, -31}, 44.8257, 45.0604},
    {"BLOSUM45", 14, 2, {0.195, 0.032, 0.1, 1.9, -36}, 60.7362, 61.1023},
    {"BLOSUM45", 13, 2, {0.185, 0.024, 0.084, 2.2, -45}, 85.1481, 85.6894},
    {"BLOSUM45", 12, 2, {0.171, 0.016, 0.061, 2.8, -65}, 127.758, 128.582},
    {"BLOSUM45", 19, 1, {0.205, 0.04, 0.11, 1.9, -43}, 53.0714, 53.8282},
    {"BLOSUM45", 18, 1, {0.198, 0.032, 0.1, 2, -43}, 72.3424, 73.4039},
    {"BLOSUM45", 17, 1, {0.189, 0.024, 0.079, 2.4, -57}, 103.055, 104.721},
    {"BLOSUM45", 16, 1, {0.176, 0.016, 0.063, 2.8, -67}, 170.1, 173.003},
    {"BLOSUM50", 0, 0, {0.2318, 0.112, 0.3362, 0.6895, -4}, 5.38831, 5.38831},
    {"BLOSUM50", 13, 3, {0.212, 0.063, 0.19, 1.1, -16}, 18.1138, 18.2028},
    {"BLOSUM50", 12, 3, {0.206, 0.055, 0.17, 1.2, -18}, 22.6546, 22.7777},
    {"BLOSUM50", 11, 3, {0.197, 0.042, 0.14, 1.4, -25}, 29.8611, 30.0457},
    {"BLOSUM50", 10, 3, {0.186, 0.031, 0.11, 1.7, -34}, 42.3938, 42.674},
    {"BLOSUM50", 9, 3, {0.172, 0.022, 0.082, 2.1, -48}, 66.0696, 66.5164},
    {"BLOSUM50", 16, 2, {0.215, 0.066, 0.2, 1.05, -15}, 17.9518, 18.0921},
    {"BLOSUM50", 15, 2, {0.21, 0.058, 0.17, 1.2, -20}, 21.9401, 22.1418},
    {"BLOSUM50", 14, 2, {0.202, 0.045, 0.14, 1.4, -27}, 28.6812, 28.9619},
    {"BLOSUM50", 13, 2, {0.193, 0.035, 0.12, 1.6, -32}, 42.0595, 42.4716},
    {"BLOSUM50", 12, 2, {0.181, 0.025, 0.095, 1.9, -41}, 63.7476, 64.3973},
    {"BLOSUM50", 19, 1, {0.212, 0.057, 0.18, 1.2, -21}, 26.3112, 26.9233},
    {"BLOSUM50", 18, 1, {0.207, 0.05, 0.15, 1.4, -28}, 34.9037, 35.7348},
    {"BLOSUM50", 17, 1, {0.198, 0.037, 0.12, 1.6, -33}, 48.8958, 50.1486},
    {"BLOSUM50", 16, 1, {0.186, 0.025, 0.1, 1.9, -42}, 76.4691, 78.443},
    {"BLOSUM50", 15, 1, {0.171, 0.015, 0.063, 2.7, -76}, 140.053, 144.16},
    {"BLOSUM62", 0, 0, {0.3176, 0.134, 0.4012, 0.7916, -3.2}, 4.96466, 4.96466},
    {"BLOSUM62", 11, 2, {0.297, 0.082, 0.27, 1.1, -10}, 12.6738, 12.7576},
    {"BLOSUM62", 10, 2, {0.291, 0.075, 0.23, 1.3, -15}, 16.474, 16.6026},
    {"BLOSUM62", 9, 2, {0.279, 0.058, 0.19, 1.5, -19}, 22.7519, 22.95},
    {"BLOSUM62", 8, 2, {0.264, 0.045, 0.15, 1.8, -26}, 35.4838, 35.8213},
    {"BLOSUM62", 7, 2, {0.239, 0.027, 0.1, 2.5, -46}, 61.2383, 61.886},
    {"BLOSUM62", 6, 2, {0.201, 0.012, 0.061, 3.3, -58}, 140.417, 141.882},
    {"BLOSUM62", 13, 1, {0.292, 0.071, 0.23, 1.2, -11}, 19.5063, 19.8931},
    {"BLOSUM62", 12, 1, {0.283, 0.059, 0.19, 1.5, -19}, 27.8562, 28.4699},
    {"BLOSUM62", 11, 1, {0.267, 0.041, 0.14, 1.9, -30}, 42.6028, 43.6362},
    {"BLOSUM62", 10, 1, {0.243, 0.024, 0.1, 2.5, -44}, 83.1787, 85.0656},
    {"BLOSUM62", 9, 1, {0.206, 0.01, 0.052, 4, -87}, 210.333, 214.842},
    {"BLOSUM80", 0, 0, {0.343, 0.177, 0.6568, 0.5222, -1.6}, 1.91813, 1.91813},
    {"BLOSUM80", 25, 2, {0.342, 0.17, 0.66, 0.52, -1.6}, 1.731, 1.7313},
    {"BLOSUM80", 13, 2, {0.336, 0.15, 0.57, 0.59, -3}, 2.67347, 2.6923},
    {"BLOSUM80", 9, 2, {0.319, 0.11, 0.42, 0.76, -6}, 5.57609, 5.66786},
    {"BLOSUM80", 8, 2, {0.308, 0.09, 0.35, 0.89, -9}, 7.53695, 7.68623},
    {"BLOSUM80", 7, 2, {0.293, 0.07, 0.27, 1.1, -14}, 11.5866, 11.8404},
    {"BLOSUM80", 6, 2, {0.268, 0.045, 0.19, 1.4, -19}, 19.9581, 20.4412},
    {"BLOSUM80", 11, 1, {0.314, 0.095, 0.35, 0.9, -9}, 8.80861, 9.22332},
    {"BLOSUM80", 10, 1, {0.299, 0.071, 0.27, 1.1, -14}, 13.8338, 14.5334},
    {"BLOSUM80", 9, 1, {0.279, 0.048, 0.2, 1.4, -19}, 24.252, 25.4904},
    {"BLOSUM90", 0, 0, {0.3346, 0.19, 0.7547, 0.4434, -1.4}, 1.37776, 1.37776},
    {"BLOSUM90", 9, 2, {0.31, 0.12, 0.46, 0.67, -6}, 4.23229, 4.33417},
    {"BLOSUM90", 8, 2, {0.3, 0.099, 0.39, 0.76, -7}, 5.79702, 5.96142},
    {"BLOSUM90", 7, 2, {0.283, 0.072, 0.3, 0.93, -11}, 9.04088, 9.3216},
    {"BLOSUM90", 6, 2, {0.259, 0.048, 0.22, 1.2, -16}, 16.0244, 16.5316},
    {"BLOSUM90", 11, 1, {0.302, 0.093, 0.39, 0.78, -8}, 7.14325, 7.61919},
    {"BLOSUM90", 10, 1, {0.29, 0.075, 0.28, 1.04, -15}, 11.4839, 12.2698},
    {"BLOSUM90", 9, 1, {0.265, 0.044, 0.2, 1.3, -19}, 21.4083, 22.8409},
    {"PAM30", 0, 0, {0.34, 0.283, 1.754, 0.1938, -0.3}, 0.161818, 0.161818},
    {"PAM30", 7, 2, {0.305, 0.15, 0.87, 0.35, -3}, 1.01401, 1.16273},
    {"PAM30", 6, 2, {0.287, 0.11, 0.68, 0.42, -4}, 1.68806, 1.95143},
    {"PAM30", 5, 2, {0.264, 0.079, 0.45, 0.59, -7}, 3.37701, 3.87195},
    {"PAM30", 10, 1, {0.309, 0.15, 0.88, 0.35, -3}, 1.37205, 1.78877},
    {"PAM30", 9, 1, {0.294, 0.11, 0.61, 0.48, -6}, 2.46392, 3.18615},
    {"PAM30", 8, 1, {0.27, 0.072, 0.4, 0.68, -10}, 5.36813, 6.76348},
    {"PAM30", 15, 3, {0.339, 0.28, 1.7, 0.2, -0.5}, 0.157089, 0.155299},
    {"PAM30", 14, 2, {0.337, 0.27, 1.62, 0.21, -0.8}, 0.20697, 0.198524},
    {"PAM30", 14, 1, {0.333, 0.27, 1.43, 0.23, -1.4}, 0.436301, 0.361947},
    {"PAM30", 13, 3, {0.338, 0.27, 1.69, 0.2, -0.5}, 0.178973, 0.175436},
    {"PAM70", 0, 0, {0.3345, 0.229, 1.029, 0.325, -0.7}, 0.633439, 0.633439},
    {"PAM70", 8, 2, {0.301, 0.12, 0.54, 0.56, -5}, 2.88165, 3.02571},
    {"PAM70", 7, 2, {0.286, 0.093, 0.43, 0.67, -7}, 4.53454, 4.78578},
    {"PAM70", 6, 2, {0.264, 0.064, 0.29, 0.9, -12}, 7.94263, 8.40272},
    {"PAM70", 11, 1, {0.305, 0.12, 0.52, 0.59, -6}, 3.6814, 4.10802},
    {"PAM70", 10, 1, {0.291, 0.091, 0.41, 0.71, -9}, 6.00297, 6.71657},
    {"PAM70", 9, 1, {0.27, 0.06, 0.28, 0.97, -14}, 11.3608, 12.6367},
    {"PAM70", 11, 2, {0.323, 0.186, 0.8, 1.32, -27}, 1.321301, 1.281671},
    {"PAM70", 12, 3, {0.33, 0.219, 0.93, 0.82, -16}, 0.818768, 0.81124},
    {"PAM250", 0, 0, {0.2252, 0.0868, 0.2223, 0.98, -5}, 11.7543, 11.7543},
    {"PAM250", 15, 3, {0.205, 0.049, 0.13, 1.6, -23}, 34.5784, 34.928},
    {"PAM250", 14, 3, {0.2, 0.043, 0.12, 1.7, -26}, 43.353, 43.4438},
    {"PAM250", 13, 3, {0.194, 0.036, 0.1, 1.9, -31}, 50.9485, 51.0817},
    {"PAM250", 12, 3, {0.186, 0.029, 0.085, 2.2, -41}, 69.6065, 69.7936},
    {"PAM250", 11, 3, {0.174, 0.02, 0.07, 2.5, -48}, 98.6535, 98.9271},
    {"PAM250", 17, 2, {0.204, 0.047, 0.12, 1.7, -28}, 41.5838, 41.7358},
    {"PAM250", 16, 2, {0.198, 0.038, 0.11, 1.8, -29}, 51.6352, 51.8439},
    {"PAM250", 15, 2, {0.191, 0.031, 0.087, 2.2, -44}, 67.2567, 67.5585},
    {"PAM250", 14, 2, {0.182, 0.024, 0.073, 2.5, -53}, 96.3151, 96.7568},
    {"PAM250", 13, 2, {0.171, 0.017, 0.059, 2.9, -64}, 135.653, 136.339},
    {"PAM250", 21, 1, {0.205, 0.045, 0.11, 1.8, -34}, 48.7282, 49.2188},
    {"PAM250", 20, 1, {0.199, 0.037, 0.1, 1.9, -35}, 60.832, 61.5141},
    {"PAM250", 19, 1, {0.192, 0.029, 0.083, 2.3, -52}, 84.0197, 84.9856},
    {"PAM250", 18, 1, {0.183, 0.021, 0.07, 2.6, -60}, 113.829, 115.184},
    {"PAM250", 17, 1, {0.171, 0.014, 0.052, 3.3, -86}, 175.071, 177.196},
});

/// Robinson and Robinson's (1991), in the order of the residues.
constexpr std::array<double, sequence::amino_acids> usual_shares{
    0.07805, 0.05129, 0.04487, 0.05364, 0.01925, 0.04264, 0.06295, 0.07377, 0.02199, 0.05142,
    0.09019, 0.05744, 0.02243, 0.03856, 0.05203, 0.07120, 0.05841, 0.01330, 0.03216, 0.06441};

Simulated look_up(std::string_view matrix, int gap_open, int gap_extend) {
  std::vector<std::string> known;
  for (const Simulated& entry : simulated) {
    if (entry.matrix != matrix) continue;
    if (entry.gap_open == gap_open && entry.gap_extend == gap_extend) return entry;
    if (entry.gap_open > 0) known.push_back(fmt::format("{}/{}", entry.gap_open, entry.gap_extend));
  }
  throw UsageError(fmt::format(
      "with {}, E-values are unknown for the costs {}/{} of opening and extending a gap; use {}",
      matrix, gap_open, gap_extend, fmt::join(known, ", ")));
}

std::optional<ScoreStatistics> for_shares(const sequence::ScoreTable<std::int8_t>& scores,
                                          std::span<const double> shares) {
  std::map<int, double> chances;
  for (std::size_t letter = 0; letter < shares.size(); ++letter) {
    for (std::size_t other = 0; other < usual_shares.size() && shares[letter] > 0; ++other)
      chances[scores[letter][other]] += shares[letter] * usual_shares[other];
  }
  return statistics_of(chances);
}
}  // namespace

Significance::Significance(std::string_view matrix, int gap_open, int gap_extend)
    : ungapped(look_up(matrix, 0, 0)), gapped(look_up(matrix, gap_open, gap_extend)) {
  if (gap_open == 0) throw UsageError("the opening of a gap must cost something");
}

double Significance::evalue(double score, std::size_t query_letters, std::size_t subject_letters,
                            std::size_t database_letters) const {
  const ScoreStatistics& statistics = gapped.statistics;
  const auto line = [&](double slope, double without_gaps) {
    return slope * score + 2.0 * (gapped.gap_open + gapped.gap_extend) * (without_gaps - slope);
  };
  const auto spread = [&](double slope) {
    return std::max(2 * slope / statistics.lambda, line(slope, ungapped.variance));
  };
  const double deviation = std::sqrt(spread(gapped.variance));
  // The chance that an alignment fits into a sequence, and the places where it may then begin.
  const auto fit = [&](std::size_t letters) {
    const double room =
        (static_cast<double>(letters) - line(statistics.alpha, ungapped.statistics.alpha)) /
        deviation;
    const double chance = std::erfc(-room / std::numbers::sqrt2) / 2;
    return std::pair(chance, deviation * (room * chance + std::exp(-room * room / 2) /
                                                              std::sqrt(2 * std::numbers::pi)));
  };
  const auto [fits_query, in_query] = fit(query_letters);
  const auto [fits_subject, in_subject] = fit(subject_letters);
  const double area = in_query * in_subject + spread(gapped.covariance) * fits_query * fits_subject;
  return area * statistics.k * std::exp(-statistics.lambda * score) *
         (static_cast<double>(database_letters) / static_cast<double>(subject_letters));
}

ScoreStatistics ungapped_statistics(const sequence::ScoreTable<std::int8_t>& scores,
                                    Letters query) {
  std::array<double, sequence::residue_names.size()> shares{};
  for (const std::uint8_t letter : query) ++shares[letter];
  const double known =
      static_cast<double>(query.size()) - std::exchange(shares[sequence::residue('X')], 0);
  for (double& share : shares) share /= std::max(known, 1.0);
  if (const auto own = for_shares(scores, shares)) return *own;
  return for_shares(scores, usual_shares).value_or(ScoreStatistics());
}
}  // namespace whorl::search::protein
