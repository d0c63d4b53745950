#ifndef HAKO_PRIMITIVE_TYPES_H
#define HAKO_PRIMITIVE_TYPES_H

#include <errno.h>
#include <stddef.h>
#include <stdint.h>

/* Microseconds. */
typedef long long hako_time_t;
typedef int HakoPduChannelIdType;

#ifdef __cplusplus
#define HAKO_C_API extern "C" __attribute__((visibility("default")))
#define HAKO_NULL nullptr
#else
#define HAKO_C_API extern
#define HAKO_NULL NULL
#endif

#endif
