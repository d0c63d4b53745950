/* Hakoniwa's C API for hosting the master in this process. Link with -lconductor. */
#ifndef HAKO_CONDUCTOR_H
#define HAKO_CONDUCTOR_H

#include "hako_primitive_types.h"

/* Starts a master with a virtual clock on a thread of its own. Returns 0, or -1 with the cause on standard error,
 * for example when the run directory already has a master. */
HAKO_C_API int hako_conductor_start(hako_time_t delta_usec, hako_time_t max_delay_usec);

/* Ends that master and removes its files. */
HAKO_C_API void hako_conductor_stop(void);

#endif
