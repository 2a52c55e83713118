/* Configuration registers, which keep their value until they are set again. */
#ifndef C310_SETTINGS_H
#define C310_SETTINGS_H

#include "runtime/model/core.h"

static inline void c310_set_on(c310_call call, bool is_cube, int setting, uint64_t value)
{
    c310_on_core(call, is_cube)->settings[setting] = value;
}

static inline void c310_set_ctrl(c310_call call, uint64_t changed, uint64_t value)
{
    uint64_t *ctrl = &c310_outside_scope(call)->settings[C310_CTRL];
    *ctrl = (*ctrl & ~changed) | value;
}

#define get_ctrl() ((int64_t)c310_outside_scope(C310_CALL("get_ctrl"))->settings[C310_CTRL])
#define set_ctrl(value) c310_set_ctrl(C310_CALL("set_ctrl"), UINT64_MAX, (uint64_t)(value))
#define sbitset0(value, bit) ((uint64_t)(value) & ~((uint64_t)1 << (bit)))
#define sbitset1(value, bit) ((uint64_t)(value) | (uint64_t)1 << (bit))

/* Bits 8:6 of CTRL are the type of atomic stores, and 10:9 their operation. */
static const c310_type c310_atomic_types[8] = {
    C310_VOID, C310_F32, C310_F16, C310_S16, C310_S32, C310_S8, C310_BF16,
};

#define C310_ATOMIC_TYPE(name, code) c310_set_ctrl(C310_CALL(name), 7 << 6, (code) << 6)
#define set_atomic_none() C310_ATOMIC_TYPE("set_atomic_none", 0)
#define set_atomic_f32() C310_ATOMIC_TYPE("set_atomic_f32", 1)
#define set_atomic_f16() C310_ATOMIC_TYPE("set_atomic_f16", 2)
#define set_atomic_s16() C310_ATOMIC_TYPE("set_atomic_s16", 3)
#define set_atomic_s32() C310_ATOMIC_TYPE("set_atomic_s32", 4)
#define set_atomic_s8() C310_ATOMIC_TYPE("set_atomic_s8", 5)
#define set_atomic_bf16() C310_ATOMIC_TYPE("set_atomic_bf16", 6)

#define C310_ATOMIC_OPERATION(name, code) c310_set_ctrl(C310_CALL(name), 3 << 9, (code) << 9)
#define set_atomic_add() C310_ATOMIC_OPERATION("set_atomic_add", 0)
#define set_atomic_max() C310_ATOMIC_OPERATION("set_atomic_max", 1)
#define set_atomic_min() C310_ATOMIC_OPERATION("set_atomic_min", 2)

#define set_mask_norm() c310_set_ctrl(C310_CALL("set_mask_norm"), (uint64_t)1 << 56, 0)

#define C310_ON_VECTOR(name, setting, value) \
    c310_set_on(C310_CALL(name), false, setting, (uint64_t)(value))
#define C310_ON_CUBE(name, setting, value) \
    c310_set_on(C310_CALL(name), true, setting, (uint64_t)(value))

/* clang-format off */
#define set_vector_mask(high, low) C310_ON_VECTOR("set_vector_mask", C310_UNUSED, (high) & (low))
#define set_loop_size_outtoub(v) C310_ON_VECTOR("set_loop_size_outtoub", C310_LOOPS_TO_UB, v)
#define set_loop1_stride_outtoub(v) C310_ON_VECTOR("set_loop1_stride_outtoub", C310_LOOPS_TO_UB + 1, v)
#define set_loop2_stride_outtoub(v) C310_ON_VECTOR("set_loop2_stride_outtoub", C310_LOOPS_TO_UB + 2, v)
#define set_loop_size_ubtoout(v) C310_ON_VECTOR("set_loop_size_ubtoout", C310_LOOPS_FROM_UB, v)
#define set_loop1_stride_ubtoout(v) C310_ON_VECTOR("set_loop1_stride_ubtoout", C310_LOOPS_FROM_UB + 1, v)
#define set_loop2_stride_ubtoout(v) C310_ON_VECTOR("set_loop2_stride_ubtoout", C310_LOOPS_FROM_UB + 2, v)
#define set_mov_pad_val(v) C310_ON_VECTOR("set_mov_pad_val", C310_UB_PAD, v)
#define set_loop0_stride_nddma(v) C310_ON_VECTOR("set_loop0_stride_nddma", C310_ND_STRIDES, v)
#define set_loop1_stride_nddma(v) C310_ON_VECTOR("set_loop1_stride_nddma", C310_ND_STRIDES + 1, v)
#define set_loop2_stride_nddma(v) C310_ON_VECTOR("set_loop2_stride_nddma", C310_ND_STRIDES + 2, v)
#define set_loop3_stride_nddma(v) C310_ON_VECTOR("set_loop3_stride_nddma", C310_ND_STRIDES + 3, v)
#define set_loop4_stride_nddma(v) C310_ON_VECTOR("set_loop4_stride_nddma", C310_ND_STRIDES + 4, v)
#define set_pad_cnt_nddma(v) C310_ON_VECTOR("set_pad_cnt_nddma", C310_ND_PAD_COUNTS, v)
#define set_pad_val_nddma(v) C310_ON_VECTOR("set_pad_val_nddma", C310_ND_PAD, v)
#define nd_dma_dci() C310_ON_VECTOR("nd_dma_dci", C310_UNUSED, 0)

#define set_loop_size_outtol1(v) C310_ON_CUBE("set_loop_size_outtol1", C310_LOOPS_TO_L1, v)
#define set_loop1_stride_outtol1(v) C310_ON_CUBE("set_loop1_stride_outtol1", C310_LOOPS_TO_L1 + 1, v)
#define set_loop2_stride_outtol1(v) C310_ON_CUBE("set_loop2_stride_outtol1", C310_LOOPS_TO_L1 + 2, v)
#define set_pad_val_outtol1(v) C310_ON_CUBE("set_pad_val_outtol1", C310_L1_PAD, v)
#define set_mte2_nz_para(v) C310_ON_CUBE("set_mte2_nz_para", C310_NZ_PARAMETERS, v)
#define set_loop3_para(v) C310_ON_CUBE("set_loop3_para", C310_LOOP3, v)
#define set_channel_para(v) C310_ON_CUBE("set_channel_para", C310_CHANNEL, v)
#define set_quant_pre(v) C310_ON_CUBE("set_quant_pre", C310_QUANT, v)
#define set_fpc(v) C310_ON_CUBE("set_fpc", C310_FPC, v)
#define set_relu_alpha(v) C310_ON_CUBE("set_relu_alpha", C310_RELU_ALPHA, v)
#define set_fix_clip_relu(v) C310_ON_CUBE("set_fix_clip_relu", C310_CLIP, v)
/* clang-format on */

#endif
