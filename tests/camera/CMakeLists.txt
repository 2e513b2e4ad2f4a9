option(NZ_VIVID "Test against the kernel's vivid camera; see tests/rigs/with-vivid.sh" OFF)

nz_test_program(test_camera test_camera.c fake_camera.c session.c allocations.c)
target_link_libraries(test_camera PRIVATE gstnonzero_static)
nz_add_test(camera BACKENDS EXCEPT gpusim ENVIRONMENT G_SLICE=always-malloc COMMAND test_camera)

nz_test_program(test_vivid test_vivid.c vivid.c vivid_formats.c session.c allocations.c)
target_link_libraries(test_vivid PRIVATE gstnonzero_static)
add_dependencies(test_vivid nonzero_cli nz_stand_in)
if(NZ_VIVID)
  pkg_get_variable(stock_plugins gstreamer-1.0 pluginsdir)
  nz_add_test(vivid LABELS vivid TIMEOUT 1000
    ENVIRONMENT NZ_COMMAND=$<TARGET_FILE:nonzero_cli> NZ_STOCK_PLUGINS=${stock_plugins}
    COMMAND ${PROJECT_SOURCE_DIR}/tests/rigs/with-vivid.sh
            ${CMAKE_CURRENT_SOURCE_DIR}/in-guest.sh $<TARGET_FILE:test_vivid>)
endif()
