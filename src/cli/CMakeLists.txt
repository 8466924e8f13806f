add_executable(whorl info.cpp kmeans.cpp main.cpp options.cpp pls.cpp predict.cpp run.cpp)
target_link_libraries(whorl PRIVATE whorl::io whorl::report CLI11::CLI11 nlohmann_json::nlohmann_json)
