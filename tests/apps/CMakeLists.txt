# The programs, run as users run them.
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

foreach(suite IN ITEMS train_nodeclf train_linkpred link_recipe tables damaged_tables rgcn magnn search side_by_side predict hgb_folders known_formats resume report inspect_graph public_sets
                       tutorial)
  add_test(NAME programs.${suite} COMMAND ${Python3_EXECUTABLE} -B -m unittest -v test_${suite}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(programs.${suite} PROPERTIES
                       ENVIRONMENT METAFUSE_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endforeach()
set_tests_properties(programs.public_sets programs.tutorial PROPERTIES SKIP_REGULAR_EXPRESSION "OK .skipped=")

if(MPI_FOUND)
  add_test(NAME programs.ranks COMMAND ${Python3_EXECUTABLE} -B -m unittest -v test_ranks
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(programs.ranks PROPERTIES ENVIRONMENT
                       "METAFUSE_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY};MPIEXEC=${MPIEXEC_EXECUTABLE}")
endif()

add_test(NAME installation COMMAND ${Python3_EXECUTABLE} -B -m unittest -v test_installation
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(installation PROPERTIES ENVIRONMENT
                     "METAFUSE_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY};CMAKE=${CMAKE_COMMAND};CXX=${CMAKE_CXX_COMPILER}")
