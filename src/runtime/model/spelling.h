/* What the macros of emitted C310 text mean on the host. device.h has the other meaning. */
#ifndef C310_SPELLING_H
#define C310_SPELLING_H

#include "runtime/model/float8.h"
#include "runtime/model/mad.h"
#include "runtime/model/scalar.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): the vendor's names. The memory that a pointer is into
 * is checked where it is used. */
#define __gm__
#define __ubuf__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __fbuf__
/* NOLINTEND(bugprone-reserved-identifier) */

/* A kernel has a name for each kind of core. __DAV_CUBE__ is read where the kernel stands, so one
 * unit may include the text once for each; it is undefined, empty or 1. */
#define C310_IF___DAV_CUBE___PREFIX pto_vector_
#define C310_IF__PREFIX pto_cube_
#define C310_IF_1_PREFIX pto_cube_
#define C310_BODY(name) C310_JOIN(C310_JOIN(C310_JOIN(C310_IF_, __DAV_CUBE__), _PREFIX), name)

#define PTO_KERNEL(name, ...)                           \
    void C310_BODY(name)(pto_core * c310, __VA_ARGS__); \
    void C310_BODY(name)(pto_core * c310, __VA_ARGS__)
#define PTO_KERNEL_WITHOUT_PARAMETERS(name) \
    void C310_BODY(name)(pto_core * c310);  \
    void C310_BODY(name)(pto_core * c310)

#define PTO_UB(T, address) ((T *)c310_pointer_to(c310, PTO_VEC, (uint64_t)(address)))
#define PTO_L1(T, address) ((T *)c310_pointer_to(c310, PTO_MAT, (uint64_t)(address)))
#define PTO_L0A(T, address) ((T *)c310_pointer_to(c310, PTO_LEFT, (uint64_t)(address)))
#define PTO_L0B(T, address) ((T *)c310_pointer_to(c310, PTO_RIGHT, (uint64_t)(address)))
#define PTO_L0C(T, address) ((T *)c310_pointer_to(c310, PTO_ACC, (uint64_t)(address)))
#define PTO_SCALING(T, address) ((T *)c310_pointer_to(c310, PTO_SCALING, (uint64_t)(address)))
#define PTO_ADDRESS(pointer) c310_address_of(c310, pointer)
#define PTO_WITH_BIAS(T, pointer, bias) \
    ((T *)c310_with_bias(C310_CALL("mad"), pointer, (uint64_t)(bias)))

#define PTO_LOAD(pointer, index) C310_ELEMENT("scalar load", PTO_READ, pointer, index)
#define PTO_STORE(pointer, index, value) \
    (C310_ELEMENT("scalar store", PTO_WRITE, pointer, index) = (value))

/* ld_dev and st_dev, of a word that is meant to order the cores that share it. */
#define PTO_LOAD_SIGNAL(pointer) \
    c310_ld_dev(C310_CALL("ld_dev"), PTO_ATOMIC, C310_POINTER(pointer), 0)
#define PTO_STORE_SIGNAL(value, pointer) \
    c310_st_dev(C310_CALL("st_dev"), PTO_ATOMIC, (uint64_t)(value), C310_POINTER(pointer), 0)

#define PTO_AS(T, vector) (*(T *)(void *)&(vector).contents)
#define PTO_BEGIN_STREAM(state) ((state).block = 0)
#define PTO_QUANT(mode) mode
#define PTO_CACHE(extent) extent
#define PTO_CACHE_TARGET(lines) lines
#define PTO_ATOMIC_STORE(T, value, pointer) \
    c310_st_atomic(C310_CALL("st_atomic"), C310_POINTER(pointer), (T)(value))
#define PTO_STOP(reason) c310_trap(C310_CALL("trap"), reason)
#define PTO_PRINT(...) (void)printf(__VA_ARGS__)
#define PTO_SQRT(value) sqrtf(value)
#define pto_magnitude(value) fabsf((float)(value))

#define PTO_HALF(value) \
    ((half){(uint16_t)c310_encode_float(C310_F16, (float)(value), PTO_NEAREST_EVEN)})
#define PTO_FLOAT(value) ((float)c310_decode(C310_F16, (value).bits))
#define pto_to_bfloat(value) \
    ((bfloat16_t){(uint16_t)c310_encode_float(C310_BF16, (float)(value), PTO_NEAREST_EVEN)})
#define pto_from_bfloat(value) ((float)c310_decode(C310_BF16, (value).bits))

/* clang-format off */
#define PTO_BITCAST(To, From, value) ((union { From from; To to; }){value}.to)
/* clang-format on */

#endif
