file(GLOB sources CONFIGURE_DEPENDS *.cu)
add_library(metafuse_cuda MODULE ${sources})
target_link_libraries(metafuse_cuda PRIVATE metafuse_operations CUDA::cublas ${CMAKE_DL_LIBS})
# Line info lets Nsight show source lines, and costs no speed. Architectures compile in parallel.
target_compile_options(metafuse_cuda PRIVATE -lineinfo --threads=0 -Xptxas=-warn-spills
                       $<$<BOOL:${METAFUSE_STRICT}>:-Xptxas=-Werror>
                       -Xcompiler=-Wall,-Wextra,-Wno-missing-field-initializers)
target_link_options(metafuse_cuda PRIVATE LINKER:--no-undefined)
# nvcc stops at C++20, and so do the headers that it reads: those of kernels/, but for cpu/.
set_target_properties(metafuse_cuda PROPERTIES CUDA_STANDARD 20 CUDA_STANDARD_REQUIRED ON CUDA_EXTENSIONS OFF
                      CUDA_VISIBILITY_PRESET hidden INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS metafuse_cuda LIBRARY DESTINATION lib)
