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

/**
 * It has 16-bit samples, and frame N is 0 but for FAKE_VALUE + N in its last pixel. It has one
 * size, unless it is a Tegra, which adds two: 40x6 at up to 21 frames a second, and 24x4 at up
 * to 60.
 */
typedef struct fake_camera {
    const char *code; /**< Four letters. */
    unsigned padding; /**< Bytes after each row. */
    unsigned long refused_call;
    int refusal;   /**< The errno of that call. */
    unsigned ring; /**< Buffers that must be queued before one comes back. */
    bool refuses_userptr, refuses_addresses, has_no_clock;
    bool is_tegra; /**< It acts as NVIDIA's CSI driver does on JetPack 6, by that one's source. */
    unsigned first_mode; /**< The size that a Tegra starts in. */
    int64_t rate_unit; /**< What a Tegra's control holds for one frame a second; a million if 0. */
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
/** What reached the sensor for a control, by its label; 0 if nothing did. */
int64_t fake_camera_sensor_value(const char *label);
/** Sets a control as another program would. */
void fake_camera_set(const char *label, int64_t value);
/** A bit for each descriptor that libv4l2 has been given. */
extern _Atomic uint64_t fake_camera_in_libv4l2;
/** How often a buffer number was given another address, which makes a kernel pin pages. */
extern atomic_uint fake_camera_pins;
/** Descriptors and mappings that are open. */
extern atomic_int fake_camera_handles;

#endif
