/* NVIDIA's fork of libjpeg has the system's names for its functions, and other structures. */
#pragma once

/** Room for the system's jpeg_error_mgr, should its function be the one that is called. */
#define MOCK_JPEG_ERROR_INTS 256

/** The system's returns its argument. This one returns NULL. */
__attribute__((visibility("default"))) void *jpeg_std_error(void *errors);
