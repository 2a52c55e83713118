/* What the macros of emitted C310 text mean to the vendor's compiler, which reads C++17.
 *
 * This is the prologue of that text, and no part of the host model: spelling.h gives the same
 * names their meaning in C. */
#ifndef PTO_DEVICE_H
#define PTO_DEVICE_H

#include <stdint.h>

#include "runtime/model/float8.h"

/* clang-format off */
#define PTO_KERNEL(name, ...) extern "C" __global__ [aicore] void name(__VA_ARGS__)

#define PTO_KERNEL_WITHOUT_PARAMETERS(name) extern "C" __global__ [aicore] void name()

#define PTO_FUNCTION static [aicore] inline __attribute__((always_inline))

#define PTO_UB(T, address) ((__ubuf__ T *)(uint64_t)(address))

#define PTO_L1(T, address) ((__cbuf__ T *)(uint64_t)(address))

#define PTO_L0A(T, address) ((__ca__ T *)(uint64_t)(address))

#define PTO_L0B(T, address) ((__cb__ T *)(uint64_t)(address))

#define PTO_L0C(T, address) ((__cc__ T *)(uint64_t)(address))

#define PTO_SCALING(T, address) ((__fbuf__ T *)(uint64_t)(address))

#define PTO_ADDRESS(pointer) ((uint64_t)(pointer))

#define PTO_WITH_BIAS(T, pointer, bias) ((__cc__ T *)(((uint64_t)(pointer) & 0xFFFFFFFF) | (uint64_t)(bias) << 32))

#define PTO_LOAD(pointer, index) ((pointer)[index])

#define PTO_STORE(pointer, index, value) ((pointer)[index] = (value))

#define PTO_LOAD_SIGNAL(pointer) ld_dev(pointer, 0)

#define PTO_STORE_SIGNAL(value, pointer) st_dev(value, pointer, 0)

#define PTO_AS(T, vector) ((T &)(vector))

#define PTO_BEGIN_STREAM(state) (void)(state)

#define PTO_QUANT(mode) QuantMode_t::mode

#define PTO_CACHE(extent) cache_line_t::extent

#define PTO_CACHE_TARGET(lines) dcci_dst_t::lines

#define PTO_ATOMIC_STORE(T, value, pointer) st_atomic<T>(value, pointer)

#define PTO_STOP(reason) trap()

#define PTO_PRINT(...) cce::printf(__VA_ARGS__)

#define PTO_SQRT(value) sqrt((float)(value))

#define PTO_HALF(value) ((half)(float)(value))

#define PTO_FLOAT(value) ((float)(value))

template <typename To, typename From> PTO_FUNCTION To pto_bitcast(From value) { union { From from; To to; } both = {value}; return both.to; }

#define PTO_BITCAST(To, From, value) pto_bitcast<To, From>(value)
/* clang-format on */

/* The scalar unit has no bf16. */
PTO_FUNCTION float pto_from_bfloat(bfloat16_t value)
{
    uint32_t bits = PTO_BITCAST(uint16_t, bfloat16_t, value);
    return PTO_BITCAST(float, uint32_t, bits << 16);
}

/* To the nearest, ties to even. */
PTO_FUNCTION bfloat16_t pto_to_bfloat(float value)
{
    uint32_t bits = PTO_BITCAST(uint32_t, float, value);
    bits = (bits & 0x7FFFFFFF) > 0x7F800000 ? bits | 0x400000 : bits + 0x7FFF + (bits >> 16 & 1);
    return PTO_BITCAST(bfloat16_t, uint16_t, (uint16_t)(bits >> 16));
}

PTO_FUNCTION float pto_magnitude(float value)
{
    return PTO_BITCAST(float, uint32_t, PTO_BITCAST(uint32_t, float, value) & 0x7FFFFFFF);
}

#endif
