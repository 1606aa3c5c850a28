cmake_minimum_required(VERSION 4.4)
project(metafuse VERSION 0.1.0 LANGUAGES C CXX)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "metafuse needs GCC 16, and ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}. "
                      "Delete the build folder, and set CC and CXX to a newer one.")
endif()

option(METAFUSE_CUDA "Build the CUDA back end, if there is a toolkit" ON)
option(METAFUSE_MPI "Build the module that joins ranks, if there is an MPI" ON)
option(METAFUSE_TESTS "Build the tests and benchmarks" ON)
option(METAFUSE_FUZZ "Build the libFuzzer targets, and everything with sanitizers; needs clang" OFF)
# Off for users, whose compilers may warn of other things than those that CI uses.
option(METAFUSE_STRICT "Make warnings and register spills errors" $ENV{METAFUSE_STRICT})

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# There are no modules, and looking for them would run the preprocessor twice.
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${METAFUSE_STRICT})
# Operations are aggregates whose omitted members take their defaults.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>")
if(METAFUSE_FUZZ)
  add_compile_options(-g1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

# Parsing library headers is most of the work of both the compiler and clang-tidy, so files go in batches.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile several files at a time")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 32 CACHE STRING "How many files")

# Writes a file that includes the further arguments, with `before` and `after` around them.
function(write_batch file before after)
  list(TRANSFORM ARGN REPLACE ".+" "#include \"\\0\"\n" OUTPUT_VARIABLE lines)
  string(JOIN "" text "${before}" ${lines} "${after}")
  file(CONFIGURE OUTPUT ${file} CONTENT "@text@" @ONLY)
endfunction()

# For a folder whose code takes longer to optimise than to run.
macro(optimise_less level)
  string(REPLACE -O3 ${level} CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
endmacro()

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${CCACHE})
endif()

# The build tree and the installed tree share one movable layout: bin/ beside lib/.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib")
# Users need only this component. The tests and benchmarks are in another, `checks`.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME metafuse)
include(apps/package/movable_tree.cmake)

# CMake looks in /usr/local/cuda, which is often not on the PATH; -DCUDAToolkit_ROOT names another toolkit.
if(METAFUSE_CUDA)
  find_package(CUDAToolkit 13 QUIET)
endif()
if(METAFUSE_CUDA AND CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES all-major)
  endif()
  # CUDA 13.0's nvcc refuses GCC 16, so the module's host code goes to an older one. CUDAHOSTCXX names another.
  if(NOT DEFINED ENV{CUDAHOSTCXX})
    find_program(CMAKE_CUDA_HOST_COMPILER NAMES g++-15 g++-14 g++-13 g++-12 g++)
  endif()
  enable_language(CUDA)
else()
  set(METAFUSE_CUDA OFF)
  message(STATUS "No CUDA toolkit of version 13 or later is in use: this build is CPU-only")
endif()

if(METAFUSE_MPI)
  find_package(MPI COMPONENTS C)
endif()

include(apps/package/dependencies.cmake)

add_subdirectory(kernels)
add_subdirectory(engine)
add_subdirectory(apps)
add_subdirectory(apps/package)
if(METAFUSE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
