foreach(example logistic_regression word_count)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE whorl::engine)
endforeach()
