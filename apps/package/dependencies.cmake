# What the static libraries link to. Both this build and find_package(metafuse) read it.
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(TBB REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(HWY REQUIRED IMPORTED_TARGET libhwy)
pkg_check_modules(MINIZIP REQUIRED IMPORTED_TARGET minizip)
pkg_check_modules(SERD REQUIRED IMPORTED_TARGET serd-0)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)

# Makes the target metafuse::NAME of a library that describes itself to neither CMake nor pkg-config.
# A further argument names its binary.
function(metafuse_find_plain name header)
  find_path(${name}_INCLUDE_DIR ${header} REQUIRED)
  add_library(metafuse::${name} INTERFACE IMPORTED)
  target_include_directories(metafuse::${name} INTERFACE ${${name}_INCLUDE_DIR})
  if(ARGN)
    find_library(${name}_LIBRARY ${ARGN} REQUIRED)
    target_link_libraries(metafuse::${name} INTERFACE ${${name}_LIBRARY})
  endif()
endfunction()

metafuse_find_plain(LIBCSV csv.h csv)
metafuse_find_plain(RANDOM123 Random123/philox.h)
