# Everything but main(), which the generator of the man page links too.
add_library(nonzero_commands STATIC
  args.c
  commands.c
  convert.c
  each_record.c
  help.c
  info.c
  plan.c
  progress.c
  report.c
)
target_link_libraries(nonzero_commands PUBLIC nzio_read nzio_write)

add_executable(nonzero_cli main.c)
target_link_libraries(nonzero_cli PRIVATE nonzero_commands)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(nonzero_cli PROPERTIES OUTPUT_NAME nonzero
                                             INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
install(TARGETS nonzero_cli RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})

# The command cannot link until the library has its settings and its plan.
file(GLOB plan_source ${PROJECT_SOURCE_DIR}/src/core/plan*.c)
if(NOT plan_source)
  set_target_properties(nonzero_cli PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
