/*
 * The one declaration of each setting, as NZ_DECLARE(KEY, group, fields of nz_setting). Each makes
 * a flag, a property, a preset line and a Python keyword. setting_table.[ch] include this file.
 */
// clang-format off
NZ_DECLARE(MIN, rule, "min", NUMBER(-INFINITY, INFINITY), .live = true,
    .default_text = "-inf", .placeholder = "N",
    .help = "Keep signals of at least this value. With no bound set, non-zero ones are kept")
NZ_DECLARE(MAX, rule, "max", NUMBER(-INFINITY, INFINITY), .live = true,
    .default_text = "inf", .placeholder = "N",
    .help = "Keep signals of at most this value, zero included. An infinite bound is unset")
NZ_DECLARE(SIGMA, rule, "sigma", NUMBER(0, 1000), .live = true,
    .default_text = "0", .placeholder = "N",
    .help = "Keep signals this many deviations of the frame's own noise above the reference, or "
            "with none above the frame's median. min still applies, and 0 is unset")
NZ_DECLARE(INVERT, rule, "invert", NZ_SETTING_BOOLEAN, .live = true,
    .default_text = "false", .placeholder = "BOOL",
    .help = "Keep the pixels that fail the test")
NZ_DECLARE(CHANNEL, rule, "channel", CHOICES("auto", "luma", "max", "red", "green", "blue", "alpha"),
    .default_text = "auto", .placeholder = "CHANNEL",
    .help = "What a pixel's sample is. auto is luma for grey and YUV. For RGB, and beside hue or "
            "saturation, it is the max of R, G and B, which is OpenCV's V")
NZ_DECLARE(CLASSES, rule, "classes", NZ_SETTING_TEXT, .live = true, .minimum = 0, .maximum = 255,
    .placeholder = "RANGES",
    .help = "Up to 8 ranges of colour on OpenCV's scales, as [NAME=]H:H/S:S/V:V, joined by commas. "
            "A pixel's sample is the number, from 1, of the first that holds it, or 0")
NZ_DECLARE(HUE, rule, "hue", NZ_SETTING_TEXT, .live = true, .minimum = 0, .maximum = 180,
    .placeholder = "LO:HI",
    .help = "Keep hues in this range, on OpenCV's scale of 0 to 180. It may wrap, as 170:10 "
            "does for red")
NZ_DECLARE(SATURATION, rule, "saturation", NZ_SETTING_TEXT, .live = true, .minimum = 0, .maximum = 255,
    .placeholder = "LO:HI",
    .help = "Keep saturations in this range, from 0 to 255")
NZ_DECLARE(COLORIMETRY, rule, "colorimetry",
    CHOICES("auto", "bt601", "bt601-full", "bt709", "bt709-full", "bt2020", "bt2020-full"),
    .default_text = "auto", .placeholder = "MATRIX",
    .help = "The matrix and range by which YUV becomes RGB. auto takes what the buffer or file "
            "says, then the caps, and otherwise goes by the size. A bare array is bt601")
NZ_DECLARE(SHIFT, rule, "shift", INTEGER(0, 31),
    .default_text = "0", .placeholder = "BITS",
    .help = "Shift samples right first, for sensors that align them high")
NZ_DECLARE(ROI, rule, "roi", NZ_SETTING_TEXT, .live = true, .minimum = 0, .maximum = INT32_MAX,
    .placeholder = "X,Y,W,H",
    .help = "Keep pixels in this rectangle only. Coordinates stay those of the whole frame")
/* The tables are consecutive, in the order of nz_table_id. */
NZ_DECLARE(MASK, rule, "mask", NZ_SETTING_TABLE, .placeholder = "FILE",
    .help = "Keep pixels only where this image or array is non-zero")
NZ_DECLARE(MIN_MAP, rule, "min-map", NZ_SETTING_TABLE, .placeholder = "FILE",
    .help = "An image or array that gives a min for each pixel")
NZ_DECLARE(REFERENCE_IMAGE, rule, "reference-image", NZ_SETTING_TABLE, .placeholder = "FILE",
    .help = "The background for reference=image")
NZ_DECLARE(STRETCH_MASK, rule, "stretch-mask", NZ_SETTING_BOOLEAN,
    .default_text = "false", .placeholder = "BOOL",
    .help = "Take a mask of any size, and stretch it to the frame by nearest neighbour")
NZ_DECLARE(REFERENCE, rule, "reference",
    CHOICES("none", "previous", "average", "image", "local", "adaptive"),
    .default_text = "none", .placeholder = "KIND",
    .help = "Test the difference from the previous frame, a running average, an image, the mean "
            "around each pixel, or a level and a spread that each pixel learns")
NZ_DECLARE(WINDOW, rule, "window", INTEGER(3, NZ_MOST_WINDOW),
    .default_text = "15", .placeholder = "PIXELS",
    .help = "The side of the square that reference=local takes the mean of. It must be odd")
NZ_DECLARE(ADAPT_RATE, rule, "adapt-rate", NUMBER(0x1p-16, 1),
    .default_text = "0.03125", .placeholder = "RATE",
    .help = "The weight of each new frame in reference=average")
NZ_DECLARE(FOLLOW_EXPOSURE, rule, "follow-exposure", NZ_SETTING_BOOLEAN,
    .default_text = "false", .placeholder = "BOOL",
    .help = "Divide out each frame's overall gain before comparing it with a previous, average or "
            "adaptive reference")
NZ_DECLARE(POLARITY, rule, "polarity", CHOICES("both", "brighter", "darker"),
    .default_text = "both", .placeholder = "SIDE",
    .help = "Which differences from the reference count")
NZ_DECLARE(VALUE, lists, "value", CHOICES("sample", "signal"),
    .default_text = "sample", .placeholder = "KIND",
    .help = "What a point carries: the sample, or its difference from the reference")
NZ_DECLARE(COORDS, lists, "coords", CHOICES("auto", "xy", "index", "none"),
    .default_text = "auto", .placeholder = "KIND",
    .help = "How a point's place is given. auto is xy for frames and none for arrays")
NZ_DECLARE(CAPACITY, lists, "capacity", INTEGER(0, INT32_MAX),
    .default_text = "auto", .placeholder = "POINTS",
    .help = "The most points a list holds; beyond it overflow chooses, and the list is "
            "flagged. auto is every pixel")
NZ_DECLARE(OVERFLOW, lists, "overflow", CHOICES("first", "strongest"),
    .default_text = "first", .placeholder = "WHICH",
    .help = "Which points a full list holds: the first, or those with the largest signals")
NZ_DECLARE(BACKEND, memory, "backend", CHOICES("auto", "cuda", "cpu"),
    .default_text = "auto", .placeholder = "NAME",
    .help = "What does the work. auto is CUDA where it works, but the CPU for frames in ordinary "
            "memory if that is estimated to be faster")
NZ_DECLARE(THREADS, memory, "threads", INTEGER(0, 256),
    .default_text = "auto", .placeholder = "N",
    .help = "Threads for the CPU back end. auto, or 0, goes by the cores and the frame's size")
NZ_DECLARE(SIMD, memory, "simd", CHOICES("auto", "none"),
    .default_text = "auto", .placeholder = "LEVEL",
    .help = "none makes the CPU back end run its plain reference, on one thread")
NZ_DECLARE(MEMORY, memory, "memory", CHOICES("auto", "managed", "pinned", "device"),
    .default_text = "auto", .placeholder = "KIND",
    .help = "Where CUDA finds frames and lists. auto is managed on a Nano or TX2, pinned on "
            "later Jetsons, and device on a discrete card. Naming one keeps backend=auto on CUDA")
NZ_DECLARE(FRAME_SLOTS, memory, "frame-slots", INTEGER(0, 1024),
    .default_text = "auto", .placeholder = "N",
    .help = "Frames that the plan holds. auto is 4, or none for arrays and device images")
NZ_DECLARE(LIST_SLOTS, memory, "list-slots", INTEGER(0, 1024),
    .default_text = "auto", .placeholder = "N",
    .help = "Full lists that the plan holds. auto is 3, or 1 for arrays and device images")
NZ_DECLARE(RECORD_RESERVE, memory, "record-reserve", INTEGER(0, MOST_BYTES),
    .default_text = "auto", .placeholder = "BYTES",
    .help = "Memory for exact-size records, for sinks that keep many. auto is 1M, or none for "
            "arrays and device images")
NZ_DECLARE(MEMORY_LIMIT, memory, "memory-limit", INTEGER(1, MOST_BYTES),
    .default_text = "auto", .placeholder = "BYTES",
    .help = "Refuse a plan above this size, such as 64M. auto is what is free")
NZ_DECLARE(PRESET_FILE, rule, "preset-file", NZ_SETTING_PATH, .placeholder = "FILE",
    .help = "Read settings from this file, or from the shipped preset of this name. Those given "
            "explicitly win")
NZ_DECLARE(CONNECTIVITY, blobs, "connectivity", INTEGER(4, 8), .live = true,
    .default_text = "8", .placeholder = "4|8",
    .help = "8 joins pixels that meet at a corner, and 4 does not")
NZ_DECLARE(BY_VALUE, blobs, "by-value", CHOICES("false", "true", "auto"),
    .default_text = "auto", .placeholder = "WHEN",
    .help = "Join only pixels of equal value, as for a label map, and give that as each blob's "
            "class. auto is true for a list of classes")
NZ_DECLARE(GAP, blobs, "gap", INTEGER(0, NZ_MOST_GAP), .live = true,
    .default_text = "0", .placeholder = "PIXELS",
    .help = "Join pixels that have at most this many between them, along x and along y")
NZ_DECLARE(MIN_AREA, blobs, "min-area", INTEGER(0, UINT32_MAX), .live = true,
    .default_text = "1", .placeholder = "PIXELS",
    .help = "Leave out blobs of fewer pixels")
NZ_DECLARE(MAX_AREA, blobs, "max-area", INTEGER(0, UINT32_MAX), .live = true,
    .default_text = "4294967295", .placeholder = "PIXELS",
    .help = "Leave out blobs of more pixels")
NZ_DECLARE(MAX_BLOBS, blobs, "max-blobs", INTEGER(0, UINT32_MAX),
    .default_text = "65536", .placeholder = "N",
    .help = "The most blobs that a frame keeps; beyond it order chooses")
NZ_DECLARE(ORDER, blobs, "order", CHOICES("first", "largest"), .live = true,
    .default_text = "first", .placeholder = "WHICH",
    .help = "List blobs in the order of their first pixels, or by falling area")
NZ_DECLARE(SHAPES, blobs, "shapes", NZ_SETTING_BOOLEAN,
    .default_text = "false", .placeholder = "BOOL",
    .help = "Also give each blob's angle, its major and minor axes, and its eight extreme pixels")
NZ_DECLARE(ROWS, blobs, "rows", NZ_SETTING_BOOLEAN,
    .default_text = "false", .placeholder = "BOOL",
    .help = "For a laser line, give one blob a row: its strongest run of points, centred by how "
            "far each value is above the bound")
NZ_DECLARE(IDS, blobs, "ids", NZ_SETTING_BOOLEAN,
    .default_text = "false", .placeholder = "BOOL",
    .help = "Follow blobs from frame to frame, and give each an id, an age and a velocity")
NZ_DECLARE(MAX_STEP, blobs, "max-step", NUMBER(0, 65535), .live = true,
    .default_text = "auto", .placeholder = "PIXELS",
    .help = "The furthest that a blob may be from its predicted place and keep its id. auto is "
            "the longer side of its last box")
NZ_DECLARE(ID_CONFIRM, blobs, "id-confirm", INTEGER(1, 65535), .live = true,
    .default_text = "3", .placeholder = "FRAMES",
    .help = "Frames in a row that a blob must be seen in before it gets an id")
NZ_DECLARE(ID_MEMORY, blobs, "id-memory", INTEGER(0, 65535), .live = true,
    .default_text = "10", .placeholder = "FRAMES",
    .help = "Frames in a row that a blob may be missing from and keep its id")
NZ_DECLARE(ID_MOTION, blobs, "id-motion", CHOICES("steady", "random"), .live = true,
    .default_text = "steady", .placeholder = "KIND",
    .help = "steady predicts a blob's place by its velocity. random takes the nearest blob, as "
            "for Brownian particles")
NZ_DECLARE(INTRINSICS, geometry, "intrinsics", NZ_SETTING_TEXT, .minimum = -INFINITY, .maximum = INFINITY,
    .placeholder = "FX,FY,CX,CY",
    .help = "The camera's focal lengths and principal point, in pixels")
NZ_DECLARE(DISTORTION, geometry, "distortion", NZ_SETTING_TEXT, .minimum = -INFINITY, .maximum = INFINITY,
    .placeholder = "K1,K2,P1,P2[,K3[,K4,K5,K6]]",
    .help = "The lens's distortion, as OpenCV and ROS define it. A fisheye's is K1,K2,K3,K4")
NZ_DECLARE(LENS, geometry, "lens", CHOICES("pinhole", "fisheye"), .placeholder = "MODEL",
    .help = "The model that distortion belongs to. Four terms fit both, and so need this")
NZ_DECLARE(CALIBRATION, geometry, "calibration", NZ_SETTING_PATH, .placeholder = "FILE[:CAMERA]",
    .help = "Read intrinsics, distortion and lens from the YAML of ROS, OpenCV or Kalibr")
NZ_DECLARE(DEPTH_SCALE, geometry, "depth-scale", NUMBER(0, INFINITY), .placeholder = "METRES",
    .help = "Metres in one unit of a value. With intrinsics, a point becomes x, y and z in metres")
NZ_DECLARE(CONTROLS, camera, "controls", NZ_SETTING_TEXT, .live = true, .placeholder = "NAME=VALUE,...",
    .help = "The camera's V4L2 controls, named as v4l2-ctl names them, such as gain=20")
// clang-format on
