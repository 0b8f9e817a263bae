#pragma once

#include <setebos/shader.h>

/* The colour of the horizon, into which distant things fade. */
#define HAZE ((float3){0.5f, 0.42f, 0.46f})

static inline float3 mix(float3 from, float3 to, float share) { return from + (to - from) * share; }

/* A square root is near enough to the display's curve. */
static inline float4 for_display(float3 light) {
    return (float4){__builtin_amdgcn_sqrtf(light.x), __builtin_amdgcn_sqrtf(light.y), __builtin_amdgcn_sqrtf(light.z), 1};
}
