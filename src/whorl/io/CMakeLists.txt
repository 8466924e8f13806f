# Table and model files. Arrow stays behind the public headers.
add_library(whorl_io STATIC
  corpus_files.cpp
  file_format.cpp
  graph_files.cpp
  kmeans_model.cpp
  lda_model.cpp
  map_models.cpp
  mf_model.cpp
  model_file.cpp
  pair_tables.cpp
  pls_files.cpp
  rating_files.cpp
  sequence_files.cpp
  square_matrix.cpp
  table_reader.cpp
  table_scan.cpp
  table_writer.cpp
  vertex_names.cpp
  corpus/bags.cpp
  corpus/count_files.cpp
  corpus/stop_words.cpp
  corpus/text_files.cpp
  corpus/tokenizer.cpp
  graph/counted_formats.cpp
  graph/gathered.cpp
  graph/line_layout.cpp
  graph/line_parser.cpp
  graph/list_file.cpp
  graph/npy_columns.cpp
  graph/stored_graph.cpp
  graph/text_list.cpp
  graph/typed_list.cpp
  hits/fields.cpp
  hits/pairwise_writer.cpp
  hits/searched.cpp
  hits/writer.cpp
  read/arrow_columns.cpp
  read/arrow_sources.cpp
  read/dictionary.cpp
  read/grouped_file.cpp
  read/input_file.cpp
  read/npy_header.cpp
  read/npy_source.cpp
  read/reading.cpp
  read/row_collector.cpp
  read/row_source.cpp
  read/selection.cpp
  sequence/fasta.cpp
  sequence/packed_file.cpp
  sequence/two_bit.cpp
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
  PRIVATE $<BUILD_INTERFACE:whorl_arrow> $<INSTALL_INTERFACE:whorl::arrow>
          fmt::fmt ICU::uc $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
