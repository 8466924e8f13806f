# The program, the libraries, their public headers, and the package for find_package(whorl).
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/whorl)

# Arrow is copied along, so that the installation needs nothing of the checkout.
set(arrow_dir ${CMAKE_INSTALL_LIBDIR}/whorl)
install(FILES ${arrow_libraries} ${arrow_extras} DESTINATION ${arrow_dir})
set_target_properties(whorl PROPERTIES INSTALL_RPATH "$ORIGIN/../${arrow_dir}")
install(TARGETS whorl)

set_target_properties(whorl_engine PROPERTIES EXPORT_NAME engine)
set_target_properties(whorl_io PROPERTIES EXPORT_NAME io)
get_property(parts GLOBAL PROPERTY whorl_parts)
install(TARGETS whorl_engine whorl_io ${parts} EXPORT whorl-targets)
install(EXPORT whorl-targets NAMESPACE whorl:: DESTINATION ${package_dir})

foreach(folder core precision primitives precision_arrays cluster storage runtime pipeline graph)
  install(DIRECTORY src/whorl/${folder} DESTINATION include/whorl FILES_MATCHING PATTERN *.hpp
          PATTERN *.cuh
          REGEX "(hash|words|text_bytes|naming|scratch_file|primitives/networks|cub_sorts|objects|checkpoint_folder|journal|stop_signals|pool|shards)[.]|/sharing$" EXCLUDE
          REGEX "(condense|exact_digits|mpfr_number|_arrays/(engine|lanes|term_kernels))[.]" EXCLUDE)
endforeach()
install(FILES src/whorl/learn/kmeans/kmeans.hpp DESTINATION include/whorl/learn/kmeans)
install(FILES src/whorl/learn/lda/lda.hpp DESTINATION include/whorl/learn/lda)
install(FILES src/whorl/learn/gtm/gtm.hpp DESTINATION include/whorl/learn/gtm)
install(FILES src/whorl/learn/maps/frame.hpp DESTINATION include/whorl/learn/maps)
install(FILES src/whorl/learn/mds/mds.hpp DESTINATION include/whorl/learn/mds)
install(FILES src/whorl/learn/mf/mf.hpp DESTINATION include/whorl/learn/mf)
install(FILES src/whorl/learn/pls/pls.hpp DESTINATION include/whorl/learn/pls)
install(FILES src/whorl/sequence/nucleotides.hpp src/whorl/sequence/records.hpp
              src/whorl/sequence/residues.hpp src/whorl/sequence/two_bits.hpp
        DESTINATION include/whorl/sequence)
install(FILES src/whorl/sequence/align/align.hpp src/whorl/sequence/align/index.hpp
              src/whorl/sequence/align/bwt.hpp DESTINATION include/whorl/sequence/align)
install(FILES src/whorl/sequence/call/call.hpp DESTINATION include/whorl/sequence/call)
install(FILES src/whorl/sequence/maf/maf.hpp DESTINATION include/whorl/sequence/maf)
install(FILES src/whorl/sequence/pairwise/pairwise.hpp DESTINATION include/whorl/sequence/pairwise)
install(FILES src/whorl/sequence/search/search.hpp DESTINATION include/whorl/sequence/search)
install(FILES src/whorl/io/alignment_files.hpp
              src/whorl/io/corpus_files.hpp src/whorl/io/kmeans_model.hpp src/whorl/io/lda_model.hpp
              src/whorl/io/graph_files.hpp src/whorl/io/map_models.hpp src/whorl/io/vertex_names.hpp
              src/whorl/io/mf_model.hpp src/whorl/io/model_file.hpp src/whorl/io/rating_files.hpp
              src/whorl/io/sequence_files.hpp src/whorl/io/table_reader.hpp
              src/whorl/io/table_scan.hpp src/whorl/io/table_writer.hpp
              src/whorl/io/query.hpp src/whorl/io/urls.hpp src/whorl/io/variant_files.hpp
        DESTINATION include/whorl/io)

configure_package_config_file(cmake/whorl-config.cmake.in whorl-config.cmake
                              INSTALL_DESTINATION ${package_dir} PATH_VARS arrow_dir)
write_basic_package_version_file(whorl-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/whorl-config.cmake ${PROJECT_BINARY_DIR}/whorl-config-version.cmake
        DESTINATION ${package_dir})
