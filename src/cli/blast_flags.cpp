#include <fmt/format.h>

#include <map>
#include <set>

#include "cli/commands.hpp"
#include "whorl/core/words.hpp"

namespace whorl::cli {
namespace {
const std::map<std::string, std::string>& own_spellings() {
  static const std::map<std::string, std::string> spellings{
      {"-query", "--query"},
      {"-db", "--db"},
      {"-subject", "--db"},
      {"-out", "--output"},
      {"-task", "--task"},
      {"-evalue", "--evalue"},
      {"-outfmt", "--outfmt"},
      {"-dust", "--dust"},
      {"-strand", "--strand"},
      {"-word_size", "--word-size"},
      {"-reward", "--reward"},
      {"-penalty", "--penalty"},
      {"-gapopen", "--gap-open"},
      {"-gapextend", "--gap-extend"},
      {"-perc_identity", "--perc-identity"},
      {"-qcov_hsp_perc", "--qcov-hsp-perc"},
      {"-max_target_seqs", "--max-target-seqs"},
      {"-num_alignments", "--max-target-seqs"},
      {"-max_hsps", "--max-hsps"},
      {"-num_threads", "--threads"},
      {"-matrix", "--matrix"},
      {"-comp_based_stats", "--comp-based-stats"},
      {"-threshold", "--threshold"},
      {"-window_size", "--window-size"},
      {"-seg", "--seg"},
      {"-soft_masking", "--soft-masking"},
      // It asks for nothing that isn't done anyway.
      {"-mt_mode", ""}};
  return spellings;
}

/// BLAST+ has several ways to write some values.
std::string own_value(const std::string& flag, const std::string& value) {
  const auto is_among = [&](const std::set<std::string>& words) {
    return words.contains(ascii_lower(value));
  };
  if (flag == "-soft_masking" && is_among({"true", "t", "y", "1"})) return "yes";
  if (flag == "-soft_masking" && is_among({"false", "f", "n", "0"})) return "no";
  if (flag == "-comp_based_stats" && is_among({"t", "d"})) return "2";
  if (flag == "-comp_based_stats" && is_among({"f"})) return "0";
  if ((flag == "-dust" && value == "20 64 1") || (flag == "-seg" && value == "12 2.2 2.5"))
    return "yes";
  return value;
}

bool looks_like_a_blast_flag(const std::string& word) {
  return word.size() > 2 && word[0] == '-' &&
         word.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", 1) == std::string::npos;
}
}  // namespace

std::vector<std::string> respell_blast_flags(std::span<const std::string> words) {
  std::vector<std::string> own;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string flag = words[at].substr(0, words[at].find('='));
    if (flag == "--") {
      own.insert(own.end(), words.begin() + static_cast<std::ptrdiff_t>(at), words.end());
      break;
    }
    if (flag == "-help" || !looks_like_a_blast_flag(flag)) {
      own.push_back(flag == "-help" ? "--help" : words[at]);
      continue;
    }
    const auto spelling = own_spellings().find(flag);
    if (spelling == own_spellings().end())
      throw UsageError(fmt::format(
          "the option {} is not supported; whorl search --help lists those that are", flag));
    const bool is_joined = flag != words[at];
    if (!is_joined && (at + 1 == words.size() || own_spellings().contains(words[at + 1])))
      throw UsageError(flag + " needs a value");
    const std::string value =
        own_value(flag, is_joined ? words[at].substr(flag.size() + 1) : words[++at]);
    if (flag == "-subject") own.emplace_back("--no-cache");
    if (!spelling->second.empty()) own.insert(own.end(), {spelling->second, value});
  }
  return own;
}
}  // namespace whorl::cli
