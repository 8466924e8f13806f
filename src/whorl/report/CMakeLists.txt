# What people look at: report pages, and progress on a terminal.
add_library(whorl_report STATIC align_page.cpp charts.cpp graph.cpp graph_page.cpp html.cpp
            kmeans_page.cpp lda_page.cpp map_pages.cpp map_view.cpp mf_page.cpp page.cpp
            pairwise_page.cpp pls_page.cpp pls_sheets.cpp search_page.cpp sheet.cpp terminal.cpp
            variant_pages.cpp)
add_library(whorl::report ALIAS whorl_report)
target_link_libraries(whorl_report PUBLIC whorl::engine fmt::fmt)
