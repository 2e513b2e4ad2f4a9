# Toolchain file for 64-bit Arm Linux, such as a Jetson:
#   cmake -DCMAKE_TOOLCHAIN_FILE=deploy/aarch64.cmake -DCMAKE_SYSROOT=COPY_OF_THE_BOARD ...
# With no sysroot only the library can be built: add -DNZ_GSTREAMER=OFF.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc CACHE FILEPATH "C compiler")
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++ CACHE FILEPATH "C++ compiler")

set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)

set(nz_target_root /usr/aarch64-linux-gnu)
if(CMAKE_SYSROOT)
  set(nz_target_root ${CMAKE_SYSROOT})
  set(ENV{PKG_CONFIG_SYSROOT_DIR} ${CMAKE_SYSROOT})
endif()
set(ENV{PKG_CONFIG_LIBDIR}
    ${nz_target_root}/usr/lib/aarch64-linux-gnu/pkgconfig:${nz_target_root}/usr/share/pkgconfig)

# Tests then run on an emulation of the Nano's processor.
find_program(NZ_QEMU qemu-aarch64)
if(NZ_QEMU)
  set(CMAKE_CROSSCOMPILING_EMULATOR ${NZ_QEMU} -cpu cortex-a57 -L ${nz_target_root})
endif()
