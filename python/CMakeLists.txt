find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_STRIP_TRAILING_WHITESPACE OUTPUT_VARIABLE nanobind_ROOT)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NB_SUPPRESS_WARNINGS
  bindings/align.cpp bindings/graph.cpp bindings/kmeans.cpp bindings/lda.cpp bindings/maps.cpp
  bindings/mf.cpp bindings/module.cpp
  bindings/pairwise.cpp bindings/pls.cpp bindings/precision.cpp bindings/search.cpp
  bindings/session.cpp bindings/sql.cpp bindings/tables.cpp bindings/variants.cpp)
target_compile_options(nanobind-static PRIVATE -Wno-shadow)
target_link_libraries(_core PRIVATE whorl::io whorl::report whorl_arrow)
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)

if(SKBUILD)
  # Both use the Arrow of the pyarrow beside them.
  set_target_properties(_core PROPERTIES INSTALL_RPATH "$ORIGIN/../pyarrow")
  install(TARGETS _core whorl DESTINATION whorl)
  install(FILES _whorl_command.py DESTINATION .)
else()
  # ./dev puts this folder on the path of .venv.
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/whorl)
endif()
