nz_pytest(test_bundle.py ONLY gpusim-h100 ENVIRONMENT NZ_BUILD_DIR=${PROJECT_BINARY_DIR})
