/*
 * A camera in place of libv4l2, for what vivid cannot do. Its node is a FIFO, in which each letter
 * is an event: F a frame, E a flagged frame, S a short one, G a frame after two lost ones, X a
 * failure of the queue, and U the plug being pulled.
 */
#ifndef TEST_FAKE_CAMERA_H
#define TEST_FAKE_CAMERA_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define FAKE_WIDTH 32
#define FAKE_HEIGHT 8
#define FAKE_VALUE 1000

/** It has one mode, with 16-bit samples. Frame N is 0 but for FAKE_VALUE + N in its last pixel. */
typedef struct fake_camera {
    const char *code; /**< Four letters. */
    unsigned padding; /**< Bytes after each row. */
    unsigned long refused_call;
    int refusal;   /**< The errno of that call. */
    unsigned ring; /**< Buffers that must be queued before one comes back. */
    bool refuses_userptr, refuses_addresses, has_no_clock;
    bool is_tegra; /**< It has controls for the rate and for bypass, which starts on. */
    bool has_no_controls;
    int64_t clock_lead_ns; /**< Of its stamps, which on a Tegra go by the raw clock. */
} fake_camera;

/** Resets the camera, and returns its path. */
const char *fake_camera_plug(fake_camera wanted);
/** Removes its node. The path stays the same for the next one. */
void fake_camera_remove(void);
void fake_camera_send(const char *events);

/** The stamp of the latest frame. */
extern _Atomic int64_t fake_camera_stamp_ns;
/** The rate, in millionths, that reached a Tegra's sensor; 0 if none did. */
extern _Atomic int64_t fake_camera_sensor_rate;
/** Whether libv4l2 has been given the camera. */
extern atomic_bool fake_camera_in_libv4l2;
/** How often a buffer number was given another address, which makes a kernel pin pages. */
extern atomic_uint fake_camera_pins;
/** Descriptors and mappings that are open. */
extern atomic_int fake_camera_handles;

#endif
