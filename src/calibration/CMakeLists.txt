# libnonzero loads this module for the setting `calibration`, and so needs no libyaml itself.
include(CheckIncludeFile)
check_include_file(yaml.h NZ_HAS_YAML) # pip's build has no pkg-config.
if(NOT NZ_HAS_YAML)
  unset(NZ_HAS_YAML CACHE)
  message(STATUS "Calibration files are left out: to read them, install libyaml-dev")
  return()
endif()

add_library(nzio_calibration MODULE calibration.c ../lib/base/text.c)
target_link_libraries(nzio_calibration PRIVATE yaml m)
set_target_properties(nzio_calibration PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/nonzero)
install(TARGETS nzio_calibration LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/nonzero)
add_dependencies(nonzero nzio_calibration)
