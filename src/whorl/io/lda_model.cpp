#include "whorl/io/lda_model.hpp"

namespace whorl::io {
LdaModel LdaModel::from(SavedModel saved) try {
  const ModelHeader& header = saved.header;
  if (header.kind != kind) throw InputError("it is not a topic model");
  const std::string& tokens = header.settings.at("tokens");
  if (tokens != "words" && tokens != "given")
    throw NewerFormatError("only a newer version of Whorl knows its kind of tokens: upgrade Whorl");
  const std::span<const double> alpha = saved.arrays.at("alpha").values();
  return {{{alpha.begin(), alpha.end()}, header.figures.at("beta")},
          rows_in<lda::Count>(saved, "topics"),
          std::move(saved.texts.at("words")),
          tokens == "given",
          header.figures.at("log_likelihood"),
          header.figures.at("iterations")};
} catch (const std::out_of_range&) {
  throw InputError("a part of the model is missing");
}

void LdaModel::write(Cluster& cluster, OutputFile& file) const {
  const Texts none;
  std::map<std::string, ModelPart> parts{
      {"alpha", MatrixView(priors.alpha.data(), cluster.is_root() ? priors.alpha.size() : 0, 1)},
      {"words", cluster.is_root() ? &words : &none}};
  const auto lengths = add_rows(parts, "topics", topics);
  write_model(
      cluster, file,
      {std::string(kind),
       {},
       {{"tokens", is_pretokenized ? "given" : "words"}},
       {{"beta", priors.beta}, {"log_likelihood", log_likelihood}, {"iterations", iterations}}},
      parts);
}
}  // namespace whorl::io
