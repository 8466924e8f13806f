#include "whorl/elastic/queue.hpp"

#include <random>

#include "whorl/elastic/script.hpp"

namespace whorl::elastic {
Answer Queue::ask_with(std::string_view operation, const Subject& subject, Redis::Words arguments) {
  arguments.insert(arguments.begin(),
                   {"EVAL", std::string(queue_script), "0", std::string(operation), subject.job,
                    subject.worker, std::to_string(subject.round)});
  return {redis_.call(arguments)};
}

void Queue::wait_after(const Answer& answer) {
  redis_.call({"XREAD", "BLOCK", "50", "STREAMS", "whorl:news", answer.text(1)});
}

std::string new_name() {
  std::random_device source;
  return fmt::format("{:08x}{:08x}", source(), source());
}

bool is_a_name(std::string_view text) {
  return text.size() == 16 && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}
}  // namespace whorl::elastic
