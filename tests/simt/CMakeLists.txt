find_package(Boost CONFIG REQUIRED COMPONENTS context)

# The emulator is not instrumented, for speed: its stand-ins check every range themselves.
add_library(simt_emulator OBJECT cub.cpp cublas.cpp device_memory.cpp nccl.cpp runtime.cpp threads.cpp)
target_include_directories(simt_emulator SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(simt_emulator PUBLIC metafuse_operations Boost::context ${CMAKE_DL_LIBS})

# Each CUDA file becomes a C++ file of one line, which is also how clang-tidy comes to read it.
file(GLOB kernels CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/kernels/cuda/*.cu)
foreach(kernel IN LISTS kernels)
  cmake_path(GET kernel STEM stem)
  write_batch(${stem}.cu.cpp "" "" ${kernel})
  list(APPEND sources ${CMAKE_CURRENT_BINARY_DIR}/${stem}.cu.cpp)
endforeach()

list(LENGTH sources kernel_count)

set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
add_executable(simt_tests ${sources} backends.cpp collectives_test.cpp emulator_test.cpp recording_test.cpp)
# One batch of kernels, and one of tests.
set_target_properties(simt_tests PROPERTIES UNITY_BUILD_BATCH_SIZE ${kernel_count})

target_include_directories(simt_tests BEFORE PRIVATE shadow)
target_compile_options(simt_tests PRIVATE ${sanitizers} -O1 -g1 -Wno-unknown-pragmas)
# The back end finds NCCL by name, when it runs.
set_target_properties(simt_emulator PROPERTIES CXX_VISIBILITY_PRESET default)
target_link_options(simt_tests PRIVATE ${sanitizers} LINKER:--export-dynamic-symbol=nccl*)
target_link_libraries(simt_tests PRIVATE simt_emulator operation_tests GTest::gtest_main)

add_sharded_tests(simt_tests 4)
