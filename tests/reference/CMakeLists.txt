optimise_less(-O1)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(metafuse_reference STATIC ${sources})
target_link_libraries(metafuse_reference PUBLIC metafuse_operations PRIVATE fmt::fmt)
