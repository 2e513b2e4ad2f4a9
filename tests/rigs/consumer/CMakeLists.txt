# A user's project. It takes nonzero from NZ_URL if that is set, and from an install otherwise.
cmake_minimum_required(VERSION 3.14)
project(consumer C)

if(NZ_URL)
  include(FetchContent)
  FetchContent_Declare(nonzero GIT_REPOSITORY ${NZ_URL} GIT_TAG main)
  FetchContent_MakeAvailable(nonzero)
else()
  find_package(nonzero 0.1 REQUIRED)
endif()

add_executable(consumer main.c)
target_link_libraries(consumer PRIVATE nonzero::nonzero)
