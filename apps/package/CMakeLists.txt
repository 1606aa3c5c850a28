# What is installed beside the programs: the CMake package, the manual, and the rules of the archive.
include(CMakePackageConfigHelpers)

foreach(library IN ITEMS operations kernels engine command_line)
  set_target_properties(metafuse_${library} PROPERTIES EXPORT_NAME ${library})
  install(TARGETS metafuse_${library} EXPORT metafuse-targets ARCHIVE DESTINATION lib
          INCLUDES DESTINATION include/metafuse)
endforeach()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/apps ${PROJECT_SOURCE_DIR}/engine ${PROJECT_SOURCE_DIR}/kernels
        DESTINATION include/metafuse FILES_MATCHING PATTERN *.h PATTERN *.inl
        REGEX "/(apps/(datasets|package)|kernels/(cpu|cuda))$" EXCLUDE)

write_basic_package_version_file(metafuse-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT metafuse-targets NAMESPACE metafuse:: DESTINATION lib/cmake/metafuse)
install(FILES metafuse-config.cmake dependencies.cmake ${CMAKE_CURRENT_BINARY_DIR}/metafuse-config-version.cmake
        DESTINATION lib/cmake/metafuse)

install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION share/doc/metafuse)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/metafuse PATTERN build EXCLUDE)

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME metafuse-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};metafuse;metafuse;/")
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
