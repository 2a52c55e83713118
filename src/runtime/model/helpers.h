/* Scalar operations that the machine lacks, in the language that C and CCE share. Whoever includes
 * this has defined PTO_FUNCTION and PTO_BITCAST. */
#ifndef PTO_HELPERS_H
#define PTO_HELPERS_H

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
