# Script: writes OUTPUT, a C file that defines SYMBOL as the bytes of IMAGE and a closing zero.
# A string compiles many times faster than a list of numbers.
set(bytes "")
if(IMAGE)
  file(READ ${IMAGE} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
endif()
file(WRITE ${OUTPUT} "_Alignas(16) const unsigned char ${SYMBOL}[] = \"${bytes}\";\n")
