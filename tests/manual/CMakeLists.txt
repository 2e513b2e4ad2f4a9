nz_pytest(test_text.py)

# The manual's commands start this machine's own programs, which load only a plain native build.
if(NZ_GSTREAMER AND NOT CMAKE_CROSSCOMPILING AND NOT NZ_SANITIZE)
  nz_pytest(test_commands.py ENVIRONMENT NZ_BUILD=${PROJECT_BINARY_DIR}
                NZ_PLUGIN=$<TARGET_FILE:gstnonzero> NZ_COMMAND=$<TARGET_FILE:nonzero_cli>)
endif()
