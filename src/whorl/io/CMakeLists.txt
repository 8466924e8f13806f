# Table files. Arrow stays behind this library's public headers, the three in this folder that
# start with table_ or output_.
add_library(whorl_io
  file_format.cpp
  output_file.cpp
  table_reader.cpp
  table_writer.cpp
  read/arrow_columns.cpp
  read/arrow_sources.cpp
  read/input_file.cpp
  read/npy_header.cpp
  read/npy_source.cpp
  read/row_collector.cpp
  read/row_source.cpp
  read/selection.cpp
  text/chunk_parser.cpp
  text/cutter.cpp
  text/decoding.cpp
  text/dialect.cpp
  text/numbers.cpp
  text/records.cpp
  text/sample.cpp
  text/text_source.cpp
  write/binary_encoders.cpp
  write/text_encoder.cpp)
add_library(whorl::io ALIAS whorl_io)
target_link_libraries(whorl_io
  PUBLIC whorl::engine
  PRIVATE whorl_arrow fmt::fmt nlohmann_json::nlohmann_json)
