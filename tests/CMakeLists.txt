find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(reference)
add_subdirectory(kernels)
add_subdirectory(engine)
if(METAFUSE_CUDA)
  add_subdirectory(simt)
endif()
