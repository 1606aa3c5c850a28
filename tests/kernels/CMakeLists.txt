optimise_less(-O1)

# The tests of every back end. Each program that links them defines backends_under_test.
file(GLOB sources CONFIGURE_DEPENDS *_test.cpp ../models/*.cpp)
add_library(operation_tests OBJECT ${sources})
target_link_libraries(operation_tests PUBLIC metafuse_reference metafuse_engine GTest::gtest)

file(GLOB host_sources CONFIGURE_DEPENDS host/*.cpp)
add_executable(kernel_tests ${host_sources})
target_link_libraries(kernel_tests PRIVATE operation_tests GTest::gtest_main)
install(TARGETS kernel_tests COMPONENT checks)

add_sharded_tests(kernel_tests 4 --gtest_filter=-*/cuda)
add_test(NAME kernel_tests.cuda COMMAND kernel_tests --gtest_brief=1 --gtest_filter=*/cuda)
set_tests_properties(kernel_tests.cuda PROPERTIES SKIP_REGULAR_EXPRESSION "PASSED  . 0 tests.\n. +SKIPPED")
