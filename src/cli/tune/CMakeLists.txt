# The tuning page, built into the command.
foreach(kind html css js)
  set(file ${CMAKE_CURRENT_SOURCE_DIR}/page/page.${kind})
  add_custom_command(
    OUTPUT page_${kind}.c
    COMMAND ${CMAKE_COMMAND} -DIMAGE=${file} -DSYMBOL=tune_page_${kind} -DOUTPUT=page_${kind}.c
            -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
    DEPENDS ${file} ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
    VERBATIM)
endforeach()
add_library(nonzero_page STATIC page_html.c page_css.c page_js.c)
target_compile_options(nonzero_page PRIVATE -Wno-overlength-strings)

# Its server is a module, which a build without libmicrohttpd lacks.
pkg_check_modules(NZ_HTTP QUIET libmicrohttpd)
if(NZ_HTTP_FOUND)
  nz_decoder_module(http "libmicrohttpd;libjpeg" http.c)
else()
  message(STATUS "nonzero tune will not work: there is no libmicrohttpd")
endif()
