find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(nlohmann_json REQUIRED)
find_package(TBB REQUIRED)
find_library(HIREDIS_LIBRARY hiredis REQUIRED)
find_library(HTS_LIBRARY hts REQUIRED)
find_library(ISAL_LIBRARY isal REQUIRED)
find_library(MPFR_LIBRARY mpfr REQUIRED)
find_library(PG_QUERY_LIBRARY NAMES libpg_query.a pg_query REQUIRED)
find_library(RE2_LIBRARY re2 REQUIRED)
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
if(WHORL_MPI)
  set(MPI_CXX_SKIP_MPICXX ON CACHE BOOL "Whorl calls MPI's C interface")
  find_package(MPI REQUIRED COMPONENTS CXX)
endif()

if(NOT SKBUILD AND EXISTS ${PROJECT_SOURCE_DIR}/.venv/bin/python)
  set(Python_EXECUTABLE ${PROJECT_SOURCE_DIR}/.venv/bin/python CACHE FILEPATH "One that has pyarrow")
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter)

# The pyarrow wheel has Arrow's headers and libraries, but no CMake files and no unversioned names.
execute_process(
  COMMAND ${Python_EXECUTABLE} -c "import pyarrow; print(pyarrow.__path__[0], end='')"
  OUTPUT_VARIABLE pyarrow_dir COMMAND_ERROR_IS_FATAL ANY)
file(GLOB arrow_libraries CONFIGURE_DEPENDS
     ${pyarrow_dir}/libarrow.so.* ${pyarrow_dir}/libparquet.so.*)
file(GLOB arrow_extras ${pyarrow_dir}/libarrow_s3.so.* ${pyarrow_dir}/libarrow_gcs.so.*
     ${pyarrow_dir}/libarrow_azure.so.* ${pyarrow_dir}/libarrow_compute.so.*)
add_library(whorl_arrow INTERFACE)
target_include_directories(whorl_arrow SYSTEM INTERFACE ${pyarrow_dir}/include)
target_link_libraries(whorl_arrow INTERFACE ${arrow_libraries})
