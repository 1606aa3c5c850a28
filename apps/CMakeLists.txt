find_package(CLI11 REQUIRED)

file(GLOB mains CONFIGURE_DEPENDS *.cpp)
foreach(main IN LISTS mains)
  cmake_path(GET main STEM program)
  add_executable(${program} ${main})
  target_link_libraries(${program} PRIVATE metafuse_engine CLI11::CLI11)
  install(TARGETS ${program})
endforeach()
