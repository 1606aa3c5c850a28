# The operations' contracts, which every back end shares.
add_library(metafuse_operations INTERFACE)
target_include_directories(metafuse_operations INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(metafuse_operations INTERFACE metafuse::RANDOM123)
# Random123's vector generators are not used, and their intrinsics headers are slow to parse.
target_compile_definitions(metafuse_operations INTERFACE R123_USE_SSE=0 R123_USE_AES_NI=0)

file(GLOB sources CONFIGURE_DEPENDS *.cpp cpu/*.cpp)
if(CMAKE_UNITY_BUILD)
  # Highway includes the file that HWY_TARGET_INCLUDE names again for every instruction set, which CMake's own
  # batches do not allow for. Each source names itself, so the batch has to take the name back.
  foreach(source IN LISTS sources)
    file(STRINGS ${source} vectorised REGEX "hwy/foreach_target.h")
    if(vectorised)
      list(APPEND vector_sources ${source})
    endif()
  endforeach()
  set(batch ${CMAKE_CURRENT_BINARY_DIR}/vector_batch.cpp)
  set(name_batch "#undef HWY_TARGET_INCLUDE\n#define HWY_TARGET_INCLUDE \"${batch}\"\n")
  write_batch(${batch} "${name_batch}#include <hwy/foreach_target.h>\n" "${name_batch}" ${vector_sources})
  set_source_files_properties(${batch} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  list(REMOVE_ITEM sources ${vector_sources})
  list(APPEND sources ${batch})
endif()
add_library(metafuse_kernels STATIC ${sources})
target_link_libraries(metafuse_kernels PUBLIC metafuse_operations
                      PRIVATE TBB::tbb PkgConfig::HWY fmt::fmt ${CMAKE_DL_LIBS})
target_compile_features(metafuse_kernels INTERFACE cxx_std_23)
# SSSE3 adds nothing to the baseline here, and SVE's vectors cannot be members of a struct.
target_compile_definitions(metafuse_kernels PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_AVX3_DL|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")

if(MPI_FOUND)
  add_subdirectory(mpi)
endif()
if(METAFUSE_CUDA)
  add_subdirectory(cuda)
endif()
