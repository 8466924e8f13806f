#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>

#include "io/fixture.hpp"
#include "whorl/core/random.hpp"
#include "whorl/io/sequence/formats.hpp"
#include "whorl/io/sequence/packed_file.hpp"
#include "whorl/io/sequence_files.hpp"

namespace whorl::test {
namespace {
using sequence::Nucleotides;
using testing::HasSubstr;
using Records = std::vector<std::pair<std::string, std::string>>;

std::string spelled(const Nucleotides& all, Range range) {
  std::vector<std::uint8_t> letters(range.size());
  all.unpack(range.begin, letters);
  std::string text;
  for (const std::uint8_t letter : letters) text += sequence::letter_names[letter];
  return text;
}

Records records_of(const Nucleotides& all) {
  Records records;
  for (std::size_t record = 0; record < all.records(); ++record)
    records.emplace_back(all.title(record), spelled(all, all.range_of(record)));
  return records;
}

/// With runs of the `rare` letters.
Records make_records(std::uint64_t seed, std::size_t longest, std::string_view rare) {
  const Random random(seed);
  Records records;
  for (std::size_t record = 0; record < 1 + seed % 5; ++record) {
    std::string letters(1 + random.below(longest, 0, record), 'A');
    for (std::size_t at = 0; at < letters.size(); ++at) {
      const std::size_t pick = random.below(4 * rare.size(), 1, at / (1 + longest / 40));
      letters[at] = pick < rare.size() ? rare[pick] : "ACGT"[random.below(4, 2 + record, at)];
    }
    records.emplace_back(std::string("r").append(std::to_string(record)), letters);
  }
  return records;
}

std::string as_fasta(const Records& records) {
  std::string text;
  for (const auto& [title, letters] : records) {
    text.append(">").append(title);
    for (std::size_t at = 0; at < letters.size(); at += 61)
      text.append("\r\n").append(letters, at, 61);
    text += "\r\n";
  }
  return text;
}

std::string as_two_bit(const Records& records, bool is_big_endian, std::size_t version) {
  const auto number = [&](std::size_t value, std::size_t bytes = 4) {
    std::string text;
    for (std::size_t at = 0; at < bytes; ++at)
      text += static_cast<char>(value >> 8 * (is_big_endian ? bytes - 1 - at : at));
    return text;
  };
  std::string index = number(0x1a412743) + number(version) + number(records.size()) + number(0);
  const std::size_t index_bytes = 16 + records.size() * (7 + 4 * version);
  std::string body;
  for (const auto& [name, letters] : records) {
    index += number(name.size(), 1) + name + number(index_bytes + body.size(), 4 + 4 * version);
    std::string starts;
    std::string sizes;
    for (std::size_t at = letters.find('N'); at != std::string::npos;) {
      const std::size_t end = std::min(letters.find_first_not_of('N', at), letters.size());
      starts += number(at);
      sizes += number(end - at);
      at = letters.find('N', end);
    }
    body.append(number(letters.size()))
        .append(number(starts.size() / 4))
        .append(starts)
        .append(sizes);
    body += number(1) + number(0) + number(1) + number(0);
    std::string packed(divide_up(letters.size(), 4), '\0');
    for (std::size_t at = 0; at < letters.size(); ++at) {
      packed[at / 4] = static_cast<char>(
          packed[at / 4] | std::string_view("TCAGN").find(letters[at]) % 4 << (6 - at % 4 * 2));
    }
    body += packed;
  }
  return index + body;
}

class Dna : public TableTest {
 protected:
  Records read_records(const std::string& bytes) {
    return records_of(io::read_sequences<sequence::Nucleotides>(context, save(bytes, "d.fa")));
  }
};

TEST_F(Dna, SpellingsOfOneFile) {
  const Records clean{{"gi|7|a Müller 5'->3'\tnote", "ACGTNNRT"}, {"b", "NT"}};
  for (const std::string text :
       {">gi|7|a Müller 5'->3'\tnote\nACGTNNRT\n>b\nNT",
        "\ufeff>gi|7|a Müller 5'->3'\tnote \r\n\r\nacg u\r\n\tnXrT\r\n\ufeff> b\r\nNT\r\n",
        "; old\r>gi|7|a Müller 5'->3'\tnote\rAC-GT\r#\r--NNRT\r>empty\r>b\rN\rT\r>"}) {
    EXPECT_EQ(read_records(text), clean) << text;
  }
  const auto all = io::read_sequences<sequence::Nucleotides>(context, path("d.fa"));
  EXPECT_EQ(all.id(0), "gi|7|a");
  EXPECT_EQ((std::vector{all.record_at(0), all.record_at(7), all.record_at(8)}),
            (std::vector<std::size_t>{0, 0, 1}));
}

TEST_F(Dna, FaultsHaveAPlaceAndACause) {
  const std::pair<std::string, std::string> faults[] = {
      {"", "d.fa: it has no sequence"},
      {">a\n>b\n", "it has no sequence"},
      {"<html>", "line 1: FASTA begins with"},
      {"\nACGT\n", "line 2: FASTA begins with"},
      {"@r\nACGT\n+\nIIII", "FASTQ"},
      {">a\r\nAC\r\nGT\rMKVL\n",
       "line 4: 'L' in the record 'a' is no letter of DNA; this may be a stray line"},
      {">a\nAC>b\nGT", "line 2: a '>' stands in the middle"},
      {">a\nAC\n>\nGT", "line 3: the record has no name"},
      {std::string("\xff\xfe>\0a\0", 6), "save it as UTF-8"},
      {std::string(">").append(2 << 20, 'a'), "the limit"},
      {as_two_bit(make_records(1, 90, "N"), false, 0).substr(0, 50), "truncated or damaged"}};
  for (const auto& fault : faults)
    EXPECT_THAT(error_of([&] { read_records(fault.first); }), HasSubstr(fault.second));
}

TEST_F(Dna, AnyPiecesGiveTheLettersBack) {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    const Records records = make_records(seed, 1 + 7 * seed, "NRYKMSWBDHV");
    const std::string text = as_fasta(records);
    sequence::NucleotidePacker packer({});
    io::SequenceFlaws flaws;
    const auto next = [&, done = std::size_t{0}](std::span<char> room) mutable {
      const std::size_t bytes = text.copy(room.data(), 1 + seed * seed % 97, done);
      done += bytes;
      return bytes;
    };
    io::parse_fasta(next, packer, flaws, [](std::size_t) {});
    const Nucleotides all = std::move(packer).finish();
    ASSERT_EQ(records_of(all), records);
    const std::string joined = spelled(all, {0, all.letters()});
    for (std::size_t at = 0; at < joined.size(); at += 5) {
      EXPECT_EQ(spelled(all, {at, std::min(at + 37, joined.size())}), joined.substr(at, 37));
    }
  }
}

TEST_F(Dna, TwoBitFilesOfEveryKind) {
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    const Records records = make_records(seed, seed < 4 ? 100 : 700'000, "N");
    EXPECT_TRUE(read_records(as_two_bit(records, seed % 2 == 1, seed / 2 % 2)) == records) << seed;
  }
}

TEST_F(Dna, TheCacheServesOnlyWhileItIsTrue) {
  const std::string name = "d.fa.whorl-packed";
  const auto read_cached = [&](const std::string& letters, std::int64_t nanoseconds) {
    const std::string file = save(as_fasta({{"a", letters}}), "d.fa");
    const timespec times[] = {{1, 0}, {1, nanoseconds}};
    if (world().is_root()) utimensat(AT_FDCWD, file.c_str(), times, 0);
    const std::string found =
        records_of(io::read_sequences<sequence::Nucleotides>(context, file, {.is_cached = true}))
            .front()
            .second;
    world().barrier();
    return found;
  };
  EXPECT_EQ(read_cached("ACGN", 1), "ACGN");
  EXPECT_EQ(read_cached("TTTT", 1), "ACGN");
  EXPECT_EQ(read_cached("TTTT", 2), "TTTT");
  EXPECT_EQ(read_cached("TTTTC", 2), "TTTTC");
  std::string damaged = load(name);
  damaged[90] ^= 1;
  save(damaged, name);
  EXPECT_EQ(read_cached("GGGGC", 2), "GGGGC");
  if (world().is_root() && std::filesystem::remove(path(name)))
    std::filesystem::create_directory(path(name));
  EXPECT_EQ(read_cached("CCNNC", 2), "CCNNC");
}

TEST(PackedFile, TheStoredSampleOpens) {
  const auto all = io::open_packed<Nucleotides>(
      Container::open(WHORL_SAMPLES "/dna-1.whorl-packed"), {.bytes = 51, .seconds = 1}, {});
  EXPECT_EQ(records_of(all),
            (Records{{"a one", "ACGTACGTACGTACGTACGTACGTACGTACGTNNNR"}, {"b", "TTN"}}));
}

TEST(PackedFile, TheStoredSampleOfProteinsOpens) {
  const auto all = io::open_packed<sequence::Residues>(
      Container::open(WHORL_SAMPLES "/proteins-1.whorl-packed"), {.bytes = 19, .seconds = 1}, {});
  EXPECT_EQ(all.title(0), "a one");
  EXPECT_THAT(all.of(0), testing::ElementsAre(12, 11, 19, 6));
  EXPECT_THAT(all.of(1), testing::ElementsAre(17, 23, 24));
}
}  // namespace
}  // namespace whorl::test
