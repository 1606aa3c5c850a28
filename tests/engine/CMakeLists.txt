find_package(rapidcheck REQUIRED)
optimise_less(-O0)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(engine_tests ${sources})
target_link_libraries(engine_tests PRIVATE metafuse_engine GTest::gtest_main rapidcheck PkgConfig::MINIZIP ZLIB::ZLIB)
add_dependencies(engine_tests get_dataset)
gtest_discover_tests(engine_tests)
