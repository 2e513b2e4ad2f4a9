# Everything but main(), which the generator of the man page links too.
add_library(nonzero_commands STATIC
  ../lib/base/format.c ../lib/base/suggestion.c
  support/args.c support/command.c support/each_record.c support/file_flags.c
  support/geometry_flags.c support/gstreamer.c support/help.c
  support/needs.c support/noise.c support/pick.c support/processing.c
  support/progress.c support/reals.c support/reduction.c support/report.c support/samples.c
  support/timing.c
  replay/camera.c replay/decodebin.c replay/dump.c replay/feed.c
  replay/images.c replay/input.c replay/run.c replay/pipeline.c
  replay/sink.c replay/quirks.c replay/sources.c replay/video.c
  preview/film.c preview/picture.c preview/preview.c
  plot/chart.c plot/draw.c plot/plot.c
  commands/bench.c commands/commands.c commands/compact.c commands/convert.c commands/doctor.c
  commands/doctor/findings.c commands/doctor/machine.c commands/doctor/routes.c
  commands/doctor/nvmm_check.c commands/doctor/self_check.c
  commands/inspect.c commands/inspect/advice.c commands/inspect/survey.c commands/inspect/tally.c
  commands/inspect/picking.c
  commands/info.c commands/lattice.c commands/pairsum.c commands/plan.c commands/replay.c
  commands/tune.c
  tune/adjusting.c tune/json.c tune/picker.c tune/playing.c tune/requests.c tune/saving.c tune/view.c
)
add_subdirectory(tune)
target_link_libraries(nonzero_commands PUBLIC gstnonzero_static nzio_write nonzero_page)
nz_use_packages(nonzero_commands gstreamer-video-1.0 gstreamer-pbutils-1.0 cairo)

# The command finds its library and plugin from where it lies, so a prefix can be moved.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(nonzero_commands PRIVATE NZ_BIN_TO_LIB="${bin_to_lib}"
                           NZ_KERNELS_ORIGIN="${NZ_KERNELS_ORIGIN}")

add_executable(nonzero_cli main.c)
target_link_libraries(nonzero_cli PRIVATE nonzero_commands)
add_dependencies(nonzero_cli gstnonzero)
set_target_properties(nonzero_cli PROPERTIES OUTPUT_NAME nonzero
                                             INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
install(TARGETS nonzero_cli RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})

# These files are generated but kept in the repository, since a cross build cannot run the
# generator. The target `manual` rewrites them, and a test fails while they are stale.
add_executable(nonzero-manual manual.c)
target_link_libraries(nonzero-manual PRIVATE nonzero_commands)
set_target_properties(nonzero-manual PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_custom_target(manual
  COMMAND nonzero-manual man > docs/nonzero.1
  COMMAND nonzero-manual bash > deploy/nonzero.bash
  COMMAND nonzero-manual settings > docs/reference/settings.md
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
install(FILES ${PROJECT_SOURCE_DIR}/docs/nonzero.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_SOURCE_DIR}/deploy/nonzero.bash RENAME nonzero
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
