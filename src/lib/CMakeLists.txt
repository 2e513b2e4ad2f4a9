# libnonzero.
set(sources
  base/error.c base/format.c base/suggestion.c base/team.c base/text.c base/view.c
  gpu/driver.c gpu/egl.c gpu/gpu.c
  memory/arena.c memory/block.c
  settings/layer.c settings/preset.c settings/setting_table.c settings/setting_text.c
  settings/classes.c settings/effect.c settings/settings.c
  record/crc32c.c record/header.c record/kinds.c record/record.c record/splitter.c
  rule/rule.c rule/spec.c rule/table.c
  cpu/cpu.c cpu/governor.c cpu/passes.c cpu/scalar.c
  cuda/cuda_backend.c cuda/device_checks.c cuda/launch.c cuda/placement.c cuda/kernel_routes.c
  cuda/span_stages.c cuda/transit.c
  compactor/backends.c compactor/compact.c compactor/compactor.c compactor/counters.c
  compactor/estimate.c compactor/hints.c compactor/lending.c compactor/live.c compactor/slots.c
  ids/spots.c ids/tracker.c
  blobs/blobs.c blobs/joining.c blobs/measuring.c blobs/order.c blobs/rows.c blobs/runs.c
  blobs/shapes.c blobs/strongest_runs.c
  processor/blob_stages.c processor/change.c processor/planning.c processor/process.c
  processor/processor.c
  geometry/geometry.c geometry/rays.c
  reductions/cloud.c reductions/lattice.c reductions/lattice_cpu.c reductions/lattice_cuda.c
  reductions/pairsum.c reductions/pairsum_cpu.c reductions/pairsum_cuda.c reductions/runner.c
  device_array/array.c device_array/dlpack.c device_array/items.c
)
foreach(kernels compact/compact device_array/array reductions/lattice reductions/pairsum)
  nz_embed_kernels(sources ${kernels})
endforeach()
include(${PROJECT_SOURCE_DIR}/cmake/Presets.cmake)
nz_embed_presets(sources)

# Only these are built for AVX2, and they are entered only on a processor that has it. They rely on
# the vectoriser, which distributions' -O2 leaves off.
set(stages cpu/average.c cpu/avx512.c cpu/class_lookup.c cpu/class_table.c cpu/color.c cpu/load.c
           cpu/means.c cpu/probes.c cpu/refine.c cpu/scatter.c cpu/select.c cpu/shortlist.c
           cpu/signal.c cpu/edges.c cpu/tile.c cpu/tiler.c)
set(tiles reductions/lattice_simd.c reductions/pairsum_simd.c)
include(CheckSymbolExists)
check_symbol_exists(__x86_64__ "" NZ_IS_X86_64)
check_symbol_exists(__AARCH64EL__ "" NZ_IS_AARCH64)
if(NZ_IS_X86_64 OR NZ_IS_AARCH64)
  list(APPEND sources ${stages} ${tiles})
endif()
if(NZ_IS_X86_64)
  set_property(SOURCE ${stages} ${tiles} PROPERTY COMPILE_FLAGS "-mavx2 -mbmi -mbmi2 -mpopcnt")
  set_property(SOURCE ${tiles} APPEND_STRING PROPERTY COMPILE_FLAGS " -mfma")
endif()
if(NOT CMAKE_BUILD_TYPE STREQUAL "Debug" AND NOT NZ_SANITIZE)
  set_property(SOURCE ${stages} ${tiles} geometry/geometry.c geometry/rays.c ids/spots.c
               APPEND_STRING PROPERTY COMPILE_FLAGS " -O3")
endif()
# Packing the fields of a run or a blob into vectors costs more instructions than it saves.
set_property(SOURCE blobs/measuring.c cpu/edges.c APPEND_STRING PROPERTY COMPILE_FLAGS
             " -fno-tree-slp-vectorize")
set_property(SOURCE geometry/geometry.c geometry/rays.c ids/spots.c APPEND_STRING PROPERTY COMPILE_FLAGS 
             " -fno-math-errno -fno-trapping-math")

find_package(Threads REQUIRED)
add_library(nonzero_objects OBJECT ${sources})

# With TLS descriptors, the error message would use up the scarce static TLS of JetPack 4 and 5,
# and a library loaded later would fail.
include(CheckCCompilerFlag)
check_c_compiler_flag(-mtls-dialect=trad NZ_HAS_TRADITIONAL_TLS)
if(NZ_HAS_TRADITIONAL_TLS)
  set_property(SOURCE base/error.c PROPERTY COMPILE_FLAGS -mtls-dialect=trad)
endif()

add_library(nonzero SHARED $<TARGET_OBJECTS:nonzero_objects>)
add_library(nonzero::nonzero ALIAS nonzero)
set_target_properties(nonzero PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)

# The same code with its hidden symbols in reach, for tests.
add_library(nonzero_static STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:nonzero_objects>)

foreach(library nonzero nonzero_static)
  target_link_libraries(${library} PRIVATE Threads::Threads ${CMAKE_DL_LIBS} m)
  target_include_directories(${library} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()

install(TARGETS nonzero EXPORT nonzero LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
