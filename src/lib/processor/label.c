#include "lib/processor/processor.h"

nz_status nz_processor_label(nz_processor *processor, int32_t *labels, uint32_t count)
{
    NZ_REQUIRE(processor);
    pthread_mutex_lock(&processor->lock);
    nz_status status = nz_blobs_label(processor->blob_stages.finder, labels, count);
    pthread_mutex_unlock(&processor->lock);
    return status;
}
