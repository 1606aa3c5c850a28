# Makes the installed tree carry every shared library that it needs, but for glibc's, CUDA's and MPI's, so that it
# runs where nothing can be installed. They go in a folder of their own, where no other program will find them.
list(APPEND CMAKE_INSTALL_RPATH "$ORIGIN/../lib/metafuse")
# RPATH, unlike RUNPATH, also finds the libraries that those libraries need.
add_link_options("$<HOST_LINK:LINKER:--disable-new-dtags>")

# Deferred, so that it follows every other install rule and sees what they installed.
cmake_language(DEFER CALL install CODE [[
  # The build tree's copies are read: the installed ones would resolve to an earlier install's libraries.
  foreach(installed IN LISTS CMAKE_INSTALL_MANIFEST_FILES)
    if(installed MATCHES "/(bin/[^/]+|lib/[^/]+\\.so)$" AND EXISTS "${CMAKE_CURRENT_LIST_DIR}/${CMAKE_MATCH_1}")
      list(APPEND binaries "${CMAKE_CURRENT_LIST_DIR}/${CMAKE_MATCH_1}")
    endif()
  endforeach()
  file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${binaries} RESOLVED_DEPENDENCIES_VAR libraries
       PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|mvec|dl|rt|pthread|resolv)\\.so"
                           "^lib(cuda|cudart|cublas|cublasLt|mpi|mpich)\\.so")
  file(INSTALL ${libraries} DESTINATION "${CMAKE_INSTALL_PREFIX}/lib/metafuse" FOLLOW_SYMLINK_CHAIN)
]] ALL_COMPONENTS)
