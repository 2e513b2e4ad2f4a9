#include "io/file/foreign.h"

bool nzio_is_bag(nzio_source *source)
{
    return nzio_source_has(source, 0, "#ROSBAG V") || nzio_source_has(source, 0, "\x89MCAP") ||
           nzio_source_has(source, 0, "SQLite format 3");
}

bool nzio_refuse_bag(const char *name, GError **error)
{
    return NZIO_FAIL(error, NZ_ERROR_DATA,
                     "%s is a ROS bag, which replay does not read; use nonzero-bag, which "
                     "comes with pip install '.[bag]'",
                     name);
}

bool nzio_check_not_foreign(nzio_source *source, GError **error)
{
    static const char archive[] = "an archive; unpack it first",
                      capture[] = "a capture of network packets; extract its stream first";
    static const struct {
        const char *magic, *what;
        uint64_t offset;
    } kinds[] = {
        {"PK\3\4", archive},
        {"ustar", archive, 257},
        {"\x1f\x8b\x08", "compressed with gzip; pipe it in through zcat"},
        {"\x28\xb5\x2f\xfd", "compressed with Zstandard, as a ROS bag may be; unpack it first"},
        {"\x89HDF\r\n", "an HDF5 file; save its frames as a TIFF stack"},
        {"\xd4\xc3\xb2\xa1", capture},
        {"\x4d\x3c\xb2\xa1", capture},
        {"\n\r\r\n", capture},
    };
    if (nzio_is_bag(source))
        return nzio_refuse_bag(source->name, error);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (nzio_source_has(source, kinds[i].offset, kinds[i].magic))
            return NZIO_FAIL(error, NZ_ERROR_DATA, "%s is %s", source->name, kinds[i].what);
    return true;
}
