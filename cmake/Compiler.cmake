# Language level, warnings and sanitizers for every target, and where built files go.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The build tree is laid out as an installed one, so the command finds its plugin the same way.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})

add_definitions(-D_GNU_SOURCE -DNZ_VERSION="${PROJECT_VERSION}")
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/src/include)

# A fused multiply-add rounds differently, and back ends must agree to the bit.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla)
string(APPEND CMAKE_C_FLAGS " -Wstrict-prototypes -Wmissing-prototypes")
string(APPEND CMAKE_C_FLAGS " -Wno-missing-field-initializers")
if(NZ_WERROR)
  add_compile_options(-Werror)
endif()

if(NZ_SANITIZE)
  add_compile_options(-fsanitize=${NZ_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  foreach(kind EXE SHARED MODULE)
    string(APPEND CMAKE_${kind}_LINKER_FLAGS " -fsanitize=${NZ_SANITIZE}")
  endforeach()
endif()
