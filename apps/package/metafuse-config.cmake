# find_package(metafuse) gives the targets metafuse::engine and metafuse::command_line, and the function below.
if(NOT TARGET metafuse::engine)
  include("${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake")
  include("${CMAKE_CURRENT_LIST_DIR}/metafuse-targets.cmake")
endif()

# Builds bin/NAME from the further arguments. A program looks for the CUDA back end in the lib/ beside its
# bin/, so that is copied there.
function(metafuse_add_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE metafuse::command_line)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/bin")
  set(module "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../libmetafuse_cuda.so")
  if(EXISTS "${module}")
    configure_file("${module}" "${CMAKE_BINARY_DIR}/lib/libmetafuse_cuda.so" COPYONLY)
  endif()
endfunction()
