add_executable(whorl info.cpp kmeans.cpp main.cpp options.cpp run.cpp terminal.cpp)
target_link_libraries(whorl PRIVATE whorl::engine whorl::io CLI11::CLI11 fmt::fmt
                                    nlohmann_json::nlohmann_json)
