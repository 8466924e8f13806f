# The engine and the analyses. They know no file format, so they don't link Arrow.
add_library(whorl_engine STATIC
  core/gpu.cpp
  core/gpu_chunks.cpp
  core/machine.cpp
  core/memory.cpp
  core/random.cpp
  core/scratch_file.cpp
  core/simd.cpp
  core/threads.cpp
  core/version.cpp
  core/words.cpp
  precision/condense_cpu.cpp
  precision/exact_sum.cpp
  precision/mpfr_number.cpp
  precision/text.cpp
  primitives/sort.cpp
  primitives/sort_segments_cpu.cpp
  primitives/tiles.cpp
  primitives/tiles_cpu.cpp
  precision_arrays/apply.cpp
  precision_arrays/array.cpp
  precision_arrays/convert.cpp
  precision_arrays/order.cpp
  precision_arrays/terms_baseline.cpp
  precision_arrays/totals.cpp
  cluster/cluster.cpp
  cluster/lifetime.cpp
  cluster/mail.cpp
  cluster/parcels.cpp
  storage/container.cpp
  storage/objects.cpp
  storage/output_file.cpp
  runtime/checkpoint.cpp
  runtime/checkpoint_folder.cpp
  runtime/context.cpp
  runtime/fingerprint.cpp
  runtime/journal.cpp
  runtime/program.cpp
  runtime/rotation.cpp
  runtime/row_scan.cpp
  runtime/shared_model.cpp
  runtime/sharing/layout.cpp
  runtime/sharing/locks.cpp
  runtime/sharing/rounds.cpp
  runtime/stop_signals.cpp
  runtime/tally.cpp
  runtime/tasks.cpp
  pipeline/plan.cpp
  graph/bfs.cpp
  graph/build.cpp
  graph/cdlp.cpp
  graph/census.cpp
  graph/edge_list.cpp
  graph/graph.cpp
  graph/graph500.cpp
  graph/id_table.cpp
  graph/kcore.cpp
  graph/lcc.cpp
  graph/neighbours.cpp
  graph/numbering.cpp
  graph/pagerank.cpp
  graph/post.cpp
  graph/profile.cpp
  graph/rows.cpp
  graph/saved.cpp
  graph/sssp.cpp
  graph/triangles.cpp
  graph/wcc.cpp
  learn/eigenvectors.cpp
  learn/principal_plane.cpp
  learn/gtm/gtm.cpp
  learn/gtm/mixture.cpp
  learn/gtm/posterior_cpu.cpp
  learn/gtm/trainer.cpp
  learn/kmeans/assignment.cpp
  learn/kmeans/checks.cpp
  learn/kmeans/codebook.cpp
  learn/kmeans/codes_cpu.cpp
  learn/kmeans/distance_cpu.cpp
  learn/kmeans/extent_cpu.cpp
  learn/kmeans/frame.cpp
  learn/kmeans/kmeans.cpp
  learn/kmeans/lloyd.cpp
  learn/kmeans/model.cpp
  learn/kmeans/narrow_search_cpu.cpp
  learn/kmeans/nearest.cpp
  learn/kmeans/neighbourhoods_cpu.cpp
  learn/kmeans/pool_search.cpp
  learn/kmeans/predict.cpp
  learn/kmeans/problem.cpp
  learn/kmeans/profile.cpp
  learn/kmeans/sampler.cpp
  learn/kmeans/searcher.cpp
  learn/kmeans/spatial_order.cpp
  learn/kmeans/start_given.cpp
  learn/kmeans/start_greedy.cpp
  learn/kmeans/start_oversampled.cpp
  learn/kmeans/sums.cpp
  learn/kmeans/sums_cpu.cpp
  learn/kmeans/wide_search.cpp
  learn/kmeans/wide_search_cpu.cpp
  learn/lda/chain.cpp
  learn/lda/coherence.cpp
  learn/lda/frozen.cpp
  learn/lda/lda.cpp
  learn/lda/predict.cpp
  learn/lda/priors.cpp
  learn/lda/sampler_cpu.cpp
  learn/lda/tokens.cpp
  learn/lda/word_topics.cpp
  learn/maps/panels_cpu.cpp
  learn/maps/sample.cpp
  learn/mds/landmarks.cpp
  learn/mds/mds.cpp
  learn/mds/pairs.cpp
  learn/mds/pass_cpu.cpp
  learn/mds/placer.cpp
  learn/mds/smacof.cpp
  learn/mds/tiled_matrix.cpp
  learn/mds/triangle.cpp
  learn/mf/als.cpp
  learn/mf/kernels_cpu.cpp
  learn/mf/mf.cpp
  learn/mf/recommend.cpp
  learn/mf/sgd.cpp
  learn/mf/trainer.cpp
  learn/pls/assessment.cpp
  learn/pls/bootstrap.cpp
  learn/pls/comparison.cpp
  learn/pls/diagnosis.cpp
  learn/pls/draw.cpp
  learn/pls/fit.cpp
  learn/pls/groups.cpp
  learn/pls/inverse.cpp
  learn/pls/kernels_cpu.cpp
  learn/pls/model.cpp
  learn/pls/moments.cpp
  learn/pls/options.cpp
  learn/pls/pls.cpp
  learn/pls/population.cpp
  learn/pls/prediction.cpp
  learn/pls/scoring.cpp
  learn/pls/spec.cpp
  learn/pls/statements.cpp
  learn/pls/survey.cpp
  learn/pls/trials.cpp
  learn/pls/weigher.cpp
  sequence/fingerprint.cpp
  sequence/matrices.cpp
  sequence/matrix_figures.cpp
  sequence/nucleotides.cpp
  sequence/records.cpp
  sequence/residues.cpp
  sequence/align/align.cpp
  sequence/align/bands.cpp
  sequence/align/bands_cpu.cpp
  sequence/align/choice.cpp
  sequence/align/describer.cpp
  sequence/align/finder.cpp
  sequence/align/index.cpp
  sequence/align/mapper.cpp
  sequence/align/packed_reads.cpp
  sequence/align/pairing.cpp
  sequence/align/places.cpp
  sequence/align/reads.cpp
  sequence/align/seeding.cpp
  sequence/align/stages_cpu.cpp
  sequence/align/suffix_sort.cpp
  sequence/align/survey.cpp
  sequence/call/blocks.cpp
  sequence/call/caller.cpp
  sequence/call/findings.cpp
  sequence/call/gaps.cpp
  sequence/call/genome.cpp
  sequence/call/genotypes.cpp
  sequence/call/haplotypes.cpp
  sequence/call/indels.cpp
  sequence/call/packed_read.cpp
  sequence/call/pile.cpp
  sequence/call/read_gaps.cpp
  sequence/call/recalibration.cpp
  sequence/call/sites.cpp
  sequence/call/weigher.cpp
  sequence/maf/allele_counts.cpp
  sequence/maf/batch_cpu.cpp
  sequence/maf/estimator.cpp
  sequence/maf/from_reads.cpp
  sequence/maf/solver_cpu.cpp
  sequence/maf/spectrum.cpp
  sequence/pairwise/block_aligner.cpp
  sequence/pairwise/lanes_cpu.cpp
  sequence/pairwise/one_pair.cpp
  sequence/pairwise/pair_blocks.cpp
  sequence/pairwise/pairwise.cpp
  sequence/pairwise/scoring.cpp
  sequence/pairwise/strip.cpp
  sequence/pairwise/strip_cpu.cpp
  sequence/search/aligner.cpp
  sequence/search/band.cpp
  sequence/search/band_cpu.cpp
  sequence/search/batch.cpp
  sequence/search/cover.cpp
  sequence/search/dust.cpp
  sequence/search/gapped.cpp
  sequence/search/greedy.cpp
  sequence/search/options.cpp
  sequence/search/parameters.cpp
  sequence/search/path.cpp
  sequence/search/protein/composition.cpp
  sequence/search/protein/extension.cpp
  sequence/search/protein/extension_cpu.cpp
  sequence/search/protein/glance_cpu.cpp
  sequence/search/protein/pair_search.cpp
  sequence/search/protein/rules.cpp
  sequence/search/protein/search.cpp
  sequence/search/protein/seeds_cpu.cpp
  sequence/search/protein/seg.cpp
  sequence/search/protein/significance.cpp
  sequence/search/protein/tile.cpp
  sequence/search/protein/tiles.cpp
  sequence/search/protein/words.cpp
  sequence/search/ranking.cpp
  sequence/search/rules.cpp
  sequence/search/search.cpp
  sequence/search/seeder.cpp
  sequence/search/shortlist.cpp
  sequence/search/statistics.cpp
  sequence/search/strands.cpp
  sequence/search/tiles.cpp
  sequence/search/ungapped.cpp)
add_library(whorl::engine ALIAS whorl_engine)
target_include_directories(whorl_engine PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>
                           $<INSTALL_INTERFACE:include>)
target_compile_features(whorl_engine PUBLIC cxx_std_20)
target_include_directories(whorl_engine SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
target_link_libraries(whorl_engine PRIVATE fmt::fmt hwy::hwy hwy::hwy_contrib TBB::tbb ${MPFR_LIBRARY}
                      $<BUILD_INTERFACE:Eigen3::Eigen> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
set_source_files_properties(core/version.cpp PROPERTIES
  COMPILE_DEFINITIONS WHORL_VERSION="${PROJECT_VERSION}")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_sources(whorl_engine PRIVATE precision_arrays/terms_avx2.cpp precision_arrays/terms_avx512.cpp)
  set(avx2_flags -mavx2 -mfma -mbmi -mbmi2 -mf16c -maes -mpclmul)
  set_source_files_properties(precision_arrays/terms_avx2.cpp PROPERTIES COMPILE_OPTIONS "${avx2_flags}")
  set_source_files_properties(precision_arrays/terms_avx512.cpp PROPERTIES
    COMPILE_OPTIONS "${avx2_flags};-mavx512f;-mavx512vl;-mavx512dq;-mavx512bw")
endif()

# whorl_part(NAME LIBRARY SOURCE...): a part of the engine that needs another's library. A test
# program that brings a stand-in for it sets its own property WHORL_WITHOUT to the name.
function(whorl_part name library)
  add_library(whorl_${name} STATIC ${ARGN})
  target_link_libraries(whorl_${name} PRIVATE whorl_engine fmt::fmt ${library})
  set(is_wanted $<NOT:$<STREQUAL:$<TARGET_PROPERTY:WHORL_WITHOUT>,${name}>>)
  target_link_libraries(whorl_engine INTERFACE $<BUILD_INTERFACE:$<${is_wanted}:whorl_${name}>>
                        $<INSTALL_INTERFACE:whorl::whorl_${name}>)
  set_property(GLOBAL APPEND PROPERTY whorl_parts whorl_${name})
endfunction()

if(WHORL_MPI)
  whorl_part(mpi MPI::MPI_CXX cluster/transport_mpi.cpp)
else()
  target_sources(whorl_engine PRIVATE cluster/transport_none.cpp)
endif()

if(whorl_has_cuda)
  whorl_part(cuda CUDA::cudart_static
    primitives/sort_cuda.cu
    precision_arrays/apply_cuda.cu
    precision_arrays/totals_cuda.cu
    graph/pagerank_cuda.cu
    graph/traversal_cuda.cu
    learn/gtm/posterior_cuda.cu
    learn/kmeans/gpu_search_cuda.cu
    learn/lda/frozen_cuda.cu
    learn/mds/on_gpu_cuda.cu
    learn/mf/kernels_cuda.cu
    learn/pls/gpu_sums_cuda.cu
    sequence/align/finder_cuda.cu
    sequence/call/weigher_cuda.cu
    sequence/maf/solver_cuda.cu
    sequence/pairwise/block_aligner_cuda.cu
    sequence/search/protein/tile_cuda.cu
    sequence/search/seeder_cuda.cu
    sql/device/kernels_cuda.cu
    core/gpu_cuda.cpp)
else()
  target_sources(whorl_engine PRIVATE core/gpu_none.cpp precision_arrays/on_gpu_none.cpp
                 graph/on_gpu_none.cpp primitives/sort_none.cpp
                 learn/kmeans/gpu_search_none.cpp learn/lda/frozen_none.cpp learn/mf/kernels_none.cpp
                 learn/gtm/posterior_none.cpp learn/mds/on_gpu_none.cpp
                 learn/pls/gpu_sums_none.cpp sequence/align/finder_none.cpp
                 sequence/call/weigher_none.cpp sequence/maf/solver_none.cpp
                 sequence/pairwise/block_aligner_none.cpp
                 sequence/search/protein/tile_none.cpp sequence/search/seeder_none.cpp
                 sql/device/kernels_none.cpp)
endif()

add_subdirectory(sql)
add_subdirectory(io)
add_subdirectory(elastic)
add_subdirectory(report)
