# CMake 3.25 knows no flag for C++20 in CUDA, so it is passed by hand, and not inferred from C++'s standard.
unset(CMAKE_CXX_STANDARD)
unset(CMAKE_CXX_STANDARD_REQUIRED)
unset(CMAKE_CXX_EXTENSIONS)

file(GLOB sources CONFIGURE_DEPENDS *.cu)
# CMake batches CUDA files only from version 3.31. nvcc compiles the batch for each architecture in parallel.
if(CMAKE_UNITY_BUILD)
  write_batch(batch.cu "" "" ${sources})
  set(sources ${CMAKE_CURRENT_BINARY_DIR}/batch.cu)
  add_compile_options(--threads=0)
endif()
add_library(metafuse_cuda MODULE ${sources})
target_link_libraries(metafuse_cuda PRIVATE metafuse_operations CUDA::cublas ${CMAKE_DL_LIBS})
# Line info lets Nsight show source lines, and costs no speed.
target_compile_options(metafuse_cuda PRIVATE -std=c++20 -lineinfo -Xptxas=-warn-spills
                       $<$<BOOL:${METAFUSE_STRICT}>:-Xptxas=-Werror>
                       -Xcompiler=-Wall,-Wextra,-Wno-missing-field-initializers)
target_link_options(metafuse_cuda PRIVATE LINKER:--no-undefined)
set_target_properties(metafuse_cuda PROPERTIES CUDA_VISIBILITY_PRESET hidden INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS metafuse_cuda LIBRARY DESTINATION lib)
