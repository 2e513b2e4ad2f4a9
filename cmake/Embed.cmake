# Script: writes OUTPUT, a C file that defines SYMBOL as the bytes of IMAGE and a closing zero.
set(bytes "")
if(IMAGE)
  file(READ ${IMAGE} bytes HEX)
  string(REGEX REPLACE "(................................)" "\\1\n" bytes "${bytes}")
  string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${bytes}")
endif()
file(WRITE ${OUTPUT} "_Alignas(16) const unsigned char ${SYMBOL}[] = {\n${bytes}0};\n")
