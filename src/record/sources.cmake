list(APPEND NZ_SOURCES record/crc32c.c record/header.c record/record.c)
