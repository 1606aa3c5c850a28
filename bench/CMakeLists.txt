find_package(benchmark REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(kernel_benchmarks ${sources})
target_link_libraries(kernel_benchmarks PRIVATE metafuse_reference metafuse_kernels benchmark::benchmark
                      CLI11::CLI11 fmt::fmt PkgConfig::HWY)
# Highway includes this file again for every instruction set.
set_source_files_properties(cpu_limits.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(load_only loading/load_only.cpp)
target_link_libraries(load_only PRIVATE metafuse_engine)

install(TARGETS kernel_benchmarks COMPONENT checks)
install(PROGRAMS academic_graph compare gpu_check reproduce DESTINATION bench COMPONENT checks)
install(FILES published.csv DESTINATION bench COMPONENT checks)
install(DIRECTORY comparison peers DESTINATION bench COMPONENT checks
        FILES_MATCHING PATTERN *.py PATTERN __pycache__ EXCLUDE)

add_test(NAME kernel_benchmarks.check COMMAND kernel_benchmarks --check-only --nodes 400)
add_test(NAME kernel_benchmarks.report COMMAND kernel_benchmarks --nodes 400 --benchmark_filter=aggregate/uniform
         --benchmark_min_time=0.001)
set_tests_properties(kernel_benchmarks.report PROPERTIES PASS_REGULAR_EXPRESSION "edges=.* % of the .* ceiling")
add_test(NAME gpu_check COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/tests/bench/gpu_check_test.py)
add_test(NAME reproduce COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/tests/bench/reproduce_test.py)
add_test(NAME compare COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/tests/bench/compare_test.py)
add_test(NAME academic_graph COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/tests/bench/academic_graph_test.py
         $<TARGET_FILE:train_nodeclf>)
set_tests_properties(academic_graph PROPERTIES SKIP_RETURN_CODE 77)
