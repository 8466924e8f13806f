#include "whorl/core/words.hpp"
#include "whorl/io/corpus/sources.hpp"
#include "whorl/io/corpus/tokenizer.hpp"

namespace whorl::io {
namespace {
/// Function words only, so that no subject loses a term.
constexpr std::string_view english = R"(
a an the this that these those each every either neither some any no all both few many much more most less least
other others another such same own several enough
i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself she her hers
herself it its itself they them their theirs themselves one ones someone something anyone anything everyone
everything nobody none nothing who whom whose which what whatever whichever whoever
am is are was were be been being do does did doing done have has had having can cannot could may might must shall
should will would ought let
aren't can't couldn't didn't doesn't don't hadn't hasn't haven't isn't mustn't shouldn't wasn't weren't won't
wouldn't i'm i've i'd i'll we're we've we'd we'll you're you've you'd you'll he'd he'll she'd she'll it'll they're
they've they'd they'll
about above across after against along among around at before behind below beside besides between beyond by despite
down during except for from in inside into of off on onto out outside over per since through throughout to toward
towards under until up upon via with within without
and but or nor so yet if then else because although though while whereas whether unless as than
when whenever where wherever why how here there now again already also always never not often sometimes once only just
even ever still too very quite rather almost perhaps however therefore thus hence otherwise instead indeed etc)";
}  // namespace

std::set<std::string, std::less<>> stop_words_for(const CorpusOptions& options, bool is_raw_text) {
  const std::string name = ascii_lower(options.stop_words);
  std::string text;
  if (name == "english" || (name.empty() && is_raw_text)) {
    text = english;
  } else if (name != "none" && !name.empty()) {
    text = read_whole_text(options.stop_words, options.table.encoding);
  }
  for (const std::string& word : options.more_stop_words) text += '\n' + word;
  std::set<std::string, std::less<>> words;
  Tokenizer(!is_raw_text).split(text, [&](std::string_view word) { words.emplace(word); });
  return words;
}
}  // namespace whorl::io
