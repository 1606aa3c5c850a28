find_package(nlohmann_json REQUIRED)
find_package(yaml-cpp REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(metafuse_engine STATIC ${sources})
target_link_libraries(metafuse_engine PUBLIC metafuse_kernels fmt::fmt nlohmann_json::nlohmann_json
                      PRIVATE yaml-cpp)
