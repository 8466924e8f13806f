add_executable(copy_table copy_table.cpp)
target_link_libraries(copy_table PRIVATE whorl::io fmt::fmt)
