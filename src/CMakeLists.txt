# libnonzero. Each part appends its files to NZ_SOURCES.
set(NZ_SOURCES "")
include(array/sources.cmake)
include(core/sources.cmake)
include(cpu/sources.cmake)
include(cuda/sources.cmake)
include(record/sources.cmake)
include(analysis/sources.cmake)

find_package(Threads REQUIRED)
add_library(nonzero_objects OBJECT ${NZ_SOURCES})

add_library(nonzero SHARED $<TARGET_OBJECTS:nonzero_objects>)
add_library(nonzero::nonzero ALIAS nonzero)
set_target_properties(nonzero PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)

# The same code with its hidden symbols in reach, for tests.
add_library(nonzero_static STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:nonzero_objects>)

foreach(library nonzero nonzero_static)
  target_link_libraries(${library} PRIVATE Threads::Threads ${CMAKE_DL_LIBS} m)
  target_include_directories(${library} PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()

install(TARGETS nonzero EXPORT nonzero LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
