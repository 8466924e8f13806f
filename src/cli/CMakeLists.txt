add_executable(whorl align.cpp blast_flags.cpp call.cpp graph.cpp graph_run.cpp gtm.cpp
               highway_timer.cpp index.cpp info.cpp kmeans.cpp lda.cpp maf.cpp main.cpp map_run.cpp
               mds.cpp mf.cpp options.cpp pairwise.cpp pls.cpp predict.cpp recommend.cpp run.cpp
               search.cpp sql.cpp worker.cpp)
target_link_libraries(whorl PRIVATE whorl::elastic whorl::report
                      CLI11::CLI11 nlohmann_json::nlohmann_json)
