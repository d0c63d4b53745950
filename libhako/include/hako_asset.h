/* Hakoniwa's C API for assets. Link with -lassets.
 *
 * A process has one attachment. Results are 0 or a positive errno value unless stated, and the cause of a failure to
 * attach goes to standard error. The PDU, event and time calls may be made from any thread. */
#ifndef HAKO_ASSET_H
#define HAKO_ASSET_H

#include "hako_primitive_types.h"

#define HAKO_ASSET_MIN_DELTA_TIME_USEC 1

#define HAKO_TRIGGER_EVENT_ID_START 0
#define HAKO_TRIGGER_EVENT_ID_STOP 1
#define HAKO_TRIGGER_EVENT_ID_RESET 2

/* Callbacks are always passed a null context. */
typedef struct hako_asset_context_s hako_asset_context_t;

/* Any may be null, but an asset has either a step callback or a manual one. The struct must outlive the asset. */
typedef struct hako_asset_callbacks_s {
  int (*on_initialize)(hako_asset_context_t* context);
  int (*on_simulation_step)(hako_asset_context_t* context);
  int (*on_manual_timing_control)(hako_asset_context_t* context);
  int (*on_reset)(hako_asset_context_t* context);
} hako_asset_callbacks_t;

/* The choice has no effect. */
typedef enum { HAKO_ASSET_MODEL_PLANT = 0, HAKO_ASSET_MODEL_CONTROLLER = 1 } HakoAssetModelType;

/* Joins as an asset that steps by delta_usec, and creates the channels of the PDU definition file. The state must be
 * Stopped, unless an asset of this name has died. EINVAL for a bad argument, ENOENT for a missing file, else EIO. */
HAKO_C_API int hako_asset_register(const char* asset_name, const char* config_path, hako_asset_callbacks_t* callbacks,
                                   hako_time_t delta_usec, HakoAssetModelType model);

/* These attach with no part in time. The first gives EIO if the process is attached already, and the others 0. */
HAKO_C_API int hako_initialize_for_external(void);
HAKO_C_API int hako_asset_attach_core(void);
HAKO_C_API int hako_asset_attach_core_with_name(const char* asset_name, const char* config_path);

/* Waits for a start, and then runs the manual callback and returns its result, or steps until a stop and a reset have
 * come and returns EINTR. is_force_stop may be null; it is polled while waiting, and cancels by returning non-zero.
 * If the master has gone, the next call waits for a new one and registers again. */
HAKO_C_API int hako_asset_start_no_wait(int (*is_force_stop)(void));
static inline int hako_asset_start(void) { return hako_asset_start_no_wait(HAKO_NULL); }

/* Takes enough steps to cover the time, and at least one. EINTR when cancelled, or after a stop and a reset. */
HAKO_C_API int hako_asset_usleep_no_wait(hako_time_t sleep_time_usec, int (*is_force_stop)(void));
static inline int hako_asset_usleep(hako_time_t sleep_time_usec) {
  return hako_asset_usleep_no_wait(sleep_time_usec, HAKO_NULL);
}

/* World time, this asset's own time, and the least time that any asset has published. */
HAKO_C_API hako_time_t hako_asset_simulation_time(void);
HAKO_C_API hako_time_t hako_asset_current_time(void);
HAKO_C_API hako_time_t hako_asset_min_asset_time(void);

/* Returns 0 or -1. A channel that exists already keeps its size. */
HAKO_C_API int hako_asset_pdu_create(const char* robot_name, HakoPduChannelIdType channel, size_t pdu_size);

/* These move the first `length` bytes of the channel. EIO for an unknown channel, too great a length, or before the
 * first start. A write also gives EIO while a live process has yet to take a receive event of the channel. */
HAKO_C_API int hako_asset_pdu_read(const char* robot_name, HakoPduChannelIdType channel, char* buffer, size_t length);
HAKO_C_API int hako_asset_pdu_write(const char* robot_name, HakoPduChannelIdType channel, const char* buffer,
                                    size_t length);

/* Every write to the channel raises the event. on_recv is then called at the start of the next step; if it is null,
 * use the check call, which gives 0 once for a raised event and otherwise ENOENT. A reset drops all events. */
HAKO_C_API int hako_asset_register_data_recv_event(const char* robot_name, HakoPduChannelIdType channel,
                                                   void (*on_recv)(int recv_event_id), int* recv_event_id);
HAKO_C_API int hako_asset_check_data_recv_event(const char* robot_name, HakoPduChannelIdType channel);

/* A pending event is not delivered and does not hold up writers. ENOENT if the id is not this process's. */
HAKO_C_API int hako_asset_set_data_recv_event_pending(int recv_event_id);
HAKO_C_API int hako_asset_set_data_recv_event_resume(int recv_event_id);

/* Gives a HAKO_TRIGGER_EVENT_ID command, and does not wait for it to complete. */
HAKO_C_API int hako_trigger_event(int event_id);

#endif
