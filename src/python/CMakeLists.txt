# The target nonzero_python puts the whole package, libraries included, in python/nonzero.
add_library(nonzero_capsule MODULE capsule.c)
target_include_directories(nonzero_capsule PRIVATE ${PROJECT_SOURCE_DIR}/src/include)

set(package ${PROJECT_BINARY_DIR}/python/nonzero)
add_custom_target(nonzero_python
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${CMAKE_CURRENT_SOURCE_DIR}/nonzero ${package}
  COMMAND ${CMAKE_COMMAND} -E copy_if_different $<TARGET_FILE:nonzero> ${package}/libnonzero.so
  COMMAND ${CMAKE_COMMAND} -E copy_if_different $<TARGET_FILE:nonzero_capsule>
          ${package}/libcapsule.so
  VERBATIM)
add_dependencies(nonzero_python nonzero nonzero_capsule)
if(TARGET nzio_calibration)
  add_custom_command(TARGET nonzero_python POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E copy_if_different $<TARGET_FILE:nzio_calibration>
            ${package}/nonzero/libnzio_calibration.so)
endif()
