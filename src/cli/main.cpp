#include <malloc.h>

#include <csignal>

#include "cli/commands.hpp"
#include "whorl/io/urls.hpp"
#include "whorl/runtime/program.hpp"

int main(int argc, char** argv) {
  using namespace whorl::cli;
  // A file size limit should fail the write, not kill the process.
  std::signal(SIGXFSZ, SIG_IGN);
  // When `head` has had enough of the result, the other outputs are still wanted.
  std::signal(SIGPIPE, SIG_IGN);
  // Iterations free and take the same memory again; handing it back would cost page faults.
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
  mallopt(M_MMAP_THRESHOLD, 2 << 20);

  whorl::io::enable_urls();

  std::vector<Command> commands;
  const auto add = [&](const std::string& heading, std::vector<Command> family) {
    for (Command& command : family) commands.emplace_back(std::move(command)).heading = heading;
  };
  add("Tables",
      {{"sql", "Query tables with SQL, in PostgreSQL's dialect", declare_sql, shield_comment},
       {"kmeans", "Cluster the rows of a table by k-means", declare_kmeans},
       {"mds", "Map rows or distances by multidimensional scaling", declare_mds},
       {"gtm", "Map rows by generative topographic mapping", declare_gtm},
       {"pls", "Fit and assess a PLS path model", declare_pls}});
  add("Texts, ratings and graphs",
      {{"lda", "Find the topics of some documents", declare_lda},
       {"mf", "Factorize ratings or implicit feedback", declare_mf},
       {.name = "graph",
        .description = "Paths, ranks, components and communities of a graph",
        .members = graph_commands()}});
  add("Sequences",
      {{"search", "Find local alignments of DNA or proteins, as BLAST+ does", declare_search,
        respell_blast_flags},
       {"pairwise", "Align pairs of DNA or protein sequences exactly", declare_pairwise},
       {"index", "Index a reference genome for align", declare_index},
       {"align", "Align short reads to a reference, as bwa mem does", declare_align,
        refuse_bwa_flags},
       {"call", "Call SNPs and indels, from alignments or straight from reads", declare_call},
       {"maf", "Estimate allele frequencies from the likelihoods of a cohort", declare_maf}});
  add("Saved models",
      {{"predict", "Apply a saved model to new data", declare_predict},
       {"recommend", "List each user's best items, from a factorization", declare_recommend}});
  add("Elastic workers", {{"worker", "Serve the jobs of a queue, until stopped", declare_worker},
                          {"jobs", "List a queue's jobs, or cancel one", declare_jobs}});
  add("This installation",
      {{"info", "Show the version, vector instructions, GPUs and MPI library", declare_info}});
  return whorl::run_program(
      "whorl", [&](whorl::Cluster& cluster) { dispatch(cluster, commands, argc, argv); });
}
