option(NZ_FUZZ "Link the fuzz targets with libFuzzer, as tests/fuzz/run.sh does" OFF)

add_custom_target(fuzzers)

# fuzz_NAME is built from SOURCE and starts from seeds/NAME. With no libFuzzer it is a test that
# runs those seeds, which include each input that has shown a fault.
function(nz_fuzzer name source library)
  add_executable(fuzz_${name} ${source})
  target_link_libraries(fuzz_${name} PRIVATE ${library})
  nz_use_packages(fuzz_${name} glib-2.0)
  add_dependencies(fuzzers fuzz_${name})
  if(NZ_FUZZ)
    target_link_libraries(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(fuzz_${name} PRIVATE run_seeds.c)
    nz_add_test(seeds/${name}
                COMMAND fuzz_${name} ${CMAKE_CURRENT_SOURCE_DIR}/seeds/${name})
  endif()
endfunction()

nz_fuzzer(record fuzz_record.c nonzero_static)
nz_fuzzer(stream fuzz_stream.c nzio_read)
nz_fuzzer(preset fuzz_preset.c nonzero)
nz_fuzzer(npy fuzz_array.c nzio_read)
nz_fuzzer(csv fuzz_array.c nzio_read)
nz_fuzzer(pnm fuzz_image.c nzio_read)
nz_fuzzer(image fuzz_image.c nzio_read)
