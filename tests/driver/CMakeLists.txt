# A stand-in for libcuda.so.1 that runs the kernels' source on the CPU. It has a folder to itself,
# and is never installed.
enable_language(CXX)
set(CMAKE_CXX_STANDARD 14)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
find_package(Threads REQUIRED)

get_property(kernels GLOBAL PROPERTY NZ_KERNEL_SOURCES)
set(hosted_kernels "")
foreach(source ${kernels} ${CMAKE_CURRENT_SOURCE_DIR}/planted.cu)
  get_filename_component(name ${source} NAME_WE)
  set(hosted ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  add_custom_command(
    OUTPUT ${hosted}
    COMMAND ${CMAKE_COMMAND} -DCOMPILER=${CMAKE_CXX_COMPILER} -DROOT=${PROJECT_SOURCE_DIR}
            -DSOURCE=${source} -DOUTPUT=${hosted} -P ${CMAKE_CURRENT_SOURCE_DIR}/ListKernels.cmake
    DEPENDS ${source} ${NZ_KERNEL_HEADERS} ListKernels.cmake
    VERBATIM)
  list(APPEND hosted_kernels ${hosted})
endforeach()
set_source_files_properties(${hosted_kernels} PROPERTIES COMPILE_FLAGS
  "-O1 -fno-strict-aliasing -fno-exceptions -Wno-unknown-pragmas -Wno-missing-field-initializers")

add_library(nz_stand_in SHARED
  control.c device.c egl.c fiber.c grid.c memory.c stream.c ${hosted_kernels})
target_include_directories(nz_stand_in PRIVATE .)
# ThreadSanitizer would lose track of the fibers. Threads of this library outlive a dlclose().
target_compile_options(nz_stand_in PRIVATE -fno-sanitize=thread)
target_link_libraries(nz_stand_in PRIVATE Threads::Threads m -Wl,-z,nodelete)
set_target_properties(nz_stand_in PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${NZ_STAND_IN_DIR} LINKER_LANGUAGE C)

nz_c_test(test_stand_in.c LIBRARIES nz_stand_in ONLY stand-in)
