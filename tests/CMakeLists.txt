find_package(GTest REQUIRED)
include(GoogleTest)

# Runs a GoogleTest program as a few CTest tests, which run in parallel without a process for each case.
# Further arguments go to the program.
function(add_sharded_tests program shards)
  math(EXPR last "${shards} - 1")
  foreach(shard RANGE ${last})
    add_test(NAME ${program}.${shard} COMMAND ${program} --gtest_brief=1 ${ARGN})
    set_tests_properties(${program}.${shard} PROPERTIES
                         ENVIRONMENT "GTEST_TOTAL_SHARDS=${shards};GTEST_SHARD_INDEX=${shard}")
  endforeach()
endfunction()

add_subdirectory(reference)
add_subdirectory(kernels)
add_subdirectory(engine)
add_subdirectory(fuzz)
add_subdirectory(apps)
if(METAFUSE_CUDA)
  add_subdirectory(simt)
endif()
