/* Counts what the library asks of the host, and refuses one request. The linker routes the calls.
 */
#ifndef NZ_TESTS_LIB_FAULTS_SCARCE_H
#define NZ_TESTS_LIB_FAULTS_SCARCE_H

/* Counts from 0 again, and refuses the `nth` request from now; 0 refuses none. */
void scarce_refuse(long nth);

long scarce_requests(void);

/* The function that was refused, or NULL. */
const char *scarce_refused(void);

#endif
