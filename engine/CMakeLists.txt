# The public sets' manifests are compiled in, so that a program needs no file beside it.
file(GLOB manifests CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/apps/datasets/*.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${manifests})
set(public_sets "")
foreach(manifest IN LISTS manifests)
  cmake_path(GET manifest STEM name)
  file(READ ${manifest} text)
  string(APPEND public_sets "{\"${name}\", R\"yaml(${text})yaml\"},\n")
endforeach()
file(CONFIGURE OUTPUT generated/public_sets.inc CONTENT "@public_sets@" @ONLY)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(metafuse_engine STATIC ${sources})
target_include_directories(metafuse_engine PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(metafuse_engine PUBLIC metafuse_kernels fmt::fmt nlohmann_json::nlohmann_json
                      PRIVATE yaml-cpp PkgConfig::MINIZIP PkgConfig::SERD ZLIB::ZLIB metafuse::LIBCSV
                              PkgConfig::UTF8PROC)
