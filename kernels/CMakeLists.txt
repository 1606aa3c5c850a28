# The operations' contracts, which every back end shares.
add_library(metafuse_operations INTERFACE)
target_include_directories(metafuse_operations INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(metafuse_operations INTERFACE metafuse::RANDOM123)
# Random123's vector generators are not used, and their intrinsics headers are slow to parse.
target_compile_definitions(metafuse_operations INTERFACE R123_USE_SSE=0 R123_USE_AES_NI=0)

file(GLOB sources CONFIGURE_DEPENDS *.cpp cpu/*.cpp)
add_library(metafuse_kernels STATIC ${sources})
target_link_libraries(metafuse_kernels PUBLIC metafuse_operations
                      PRIVATE TBB::tbb PkgConfig::HWY fmt::fmt ${CMAKE_DL_LIBS})
target_compile_features(metafuse_kernels INTERFACE cxx_std_20)
# Highway includes each file again for every instruction set.
set_target_properties(metafuse_kernels PROPERTIES UNITY_BUILD OFF)
# SSSE3 adds nothing to the baseline here, and SVE's vectors cannot be members of a struct.
target_compile_definitions(metafuse_kernels PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_AVX3_DL|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")

if(METAFUSE_CUDA)
  add_subdirectory(cuda)
endif()
