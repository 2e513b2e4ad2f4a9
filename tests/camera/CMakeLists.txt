option(NZ_VIVID "Test against the kernel's vivid camera; see tests/rigs/with-vivid.sh" OFF)

nz_c_test(test_camera.c SOURCES fake_camera.c session.c ${NZ_ALLOCATION_COUNTER}
          LIBRARIES gstnonzero_static BACKENDS EXCEPT gpusim ENVIRONMENT G_SLICE=always-malloc)

nz_test_program(test_vivid.c SOURCES vivid.c vivid_formats.c session.c ${NZ_ALLOCATION_COUNTER}
                LIBRARIES gstnonzero_static)
add_dependencies(${nz_program} nonzero_cli nz_stand_in)
if(NZ_VIVID)
  pkg_get_variable(stock_plugins gstreamer-1.0 pluginsdir)
  nz_add_test(test_vivid.c TIMEOUT 1000
    ENVIRONMENT NZ_COMMAND=$<TARGET_FILE:nonzero_cli> NZ_STOCK_PLUGINS=${stock_plugins}
    COMMAND ${PROJECT_SOURCE_DIR}/tests/rigs/with-vivid.sh
            ${CMAKE_CURRENT_SOURCE_DIR}/in-guest.sh $<TARGET_FILE:${nz_program}>)
endif()
