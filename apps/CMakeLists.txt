find_package(CLI11 REQUIRED)
# Not -O0, because the linker would take these files' copies of templates for the engine too.
optimise_less(-O1)

file(GLOB sources CONFIGURE_DEPENDS command_line/*.cpp)
add_library(metafuse_command_line STATIC ${sources})
target_link_libraries(metafuse_command_line PUBLIC metafuse_engine $<BUILD_INTERFACE:CLI11::CLI11> PRIVATE yaml-cpp)

file(GLOB mains CONFIGURE_DEPENDS *.cpp)
foreach(main IN LISTS mains)
  cmake_path(GET main STEM program)
  add_executable(${program} ${main})
  target_link_libraries(${program} PRIVATE metafuse_command_line)
  install(TARGETS ${program})
endforeach()

# These two are slow to load and large, so the trainers go without them.
find_package(CURL 7.85 REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
target_link_libraries(get_dataset PRIVATE CURL::libcurl OpenSSL::Crypto)
