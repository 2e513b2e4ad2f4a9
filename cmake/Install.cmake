# Installs the library, and the files by which other builds find it. The tree can be moved.
include(CMakePackageConfigHelpers)
set(NZ_SUMMARY "Turns frames into ordered lists of the pixels that matter, in fixed memory")

install(DIRECTORY src/include/nonzero DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY config/ DESTINATION ${CMAKE_INSTALL_DATADIR}/nonzero/presets)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
install(FILES CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/nonzero)
set(version_file ${PROJECT_BINARY_DIR}/nonzero-config-version.cmake)
write_basic_package_version_file(${version_file} COMPATIBILITY SameMajorVersion)
install(EXPORT nonzero NAMESPACE nonzero:: FILE nonzero-config.cmake DESTINATION ${package_dir})
install(FILES ${version_file} DESTINATION ${package_dir})

set(pkgconfig_dir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH pkgconfig_to_prefix ${pkgconfig_dir} ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH pkgconfig_to_include ${pkgconfig_dir} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(deploy/nonzero.pc.in nonzero.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/nonzero.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

add_subdirectory(cmake/announce)

if(NZ_IS_TOP_LEVEL)
  include(cmake/Package.cmake)
endif()
