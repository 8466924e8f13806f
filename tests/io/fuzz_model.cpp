#include <cstdint>
#include <cstdlib>

#include "whorl/core/hash.hpp"
#include "whorl/io/kmeans_model.hpp"
#include "whorl/io/lda_model.hpp"
#include "whorl/io/map_models.hpp"
#include "whorl/io/mf_model.hpp"

namespace {
using namespace whorl;

void apply(io::SavedModel saved, std::size_t bytes) {
  static Cluster alone;
  static Context context(alone, {.threads = 1});
  if (saved.header.kind == io::LdaModel::kind) {
    const auto model = io::LdaModel::from(std::move(saved));
    const lda::Predictor predictor(context, model.priors, model.topics, model.words.size());
    lda::Counts documents;
    documents.add_row(std::array{lda::Count{0, 3}});
    std::ignore = predictor.shares(context, documents, {0, 1});
  } else if (saved.header.kind == io::MfModel::kind) {
    const auto whole = io::MfModel::from(std::move(saved));
    const std::array users{whole.users.empty() ? mf::unknown : 0};
    std::ignore = mf::Recommender(whole.model).best(context, users, 3);
  } else if (saved.header.kind == io::MdsModel::kind) {
    const Matrix<double> row(1, saved.header.features.names.size());
    std::ignore = mds::place(context, io::MdsModel::from(std::move(saved)).model, row.view());
  } else if (saved.header.kind == io::GtmModel::kind) {
    const Matrix<double> row(1, saved.header.features.names.size());
    std::ignore = gtm::project(context, io::GtmModel::from(std::move(saved)).model, row.view());
  } else if (io::KMeansModel::from(saved).centers.values().size_bytes() > bytes) {
    std::abort();
  }
}

// The checksum is made right, or nothing would get past it.
void read(ByteWriter& writer) {
  const Bytes body = writer.take();
  Buffer<std::byte> file(body.size() + sizeof(std::uint64_t));
  std::ranges::copy(to_bytes(hash_of(body)), std::ranges::copy(body, file.begin()).out);
  try {
    apply(io::read_model(Container(std::move(file))), body.size());
  } catch (const InputError&) {
    return;
  }
}
}  // namespace

// The input is tried as a whole file, as a container's sections, and as a model's header.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text(data, data + size);
  if (text.starts_with("\x89WHORL") && size > 8) {
    ByteWriter whole;
    whole.append(std::as_bytes(std::span(data, size - 8)));
    read(whole);
  }
  for (const bool is_header : {false, true}) {
    ByteWriter writer;
    writer.append(std::as_bytes(std::span("\x89WHORL\r\n", 8)));
    writer.write(std::uint64_t{1});
    if (is_header) {
      for (const std::string& field :
           {std::string("model"), text, std::string("array/centers"), std::string(32, '\0')})
        writer.write(field);
    } else {
      writer.append(std::as_bytes(std::span(text)));
    }
    read(writer);
  }
  return 0;
}
