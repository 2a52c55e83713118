/* Counts the registers that lowered code keeps live, apart from how the compiler counts them. */
#ifndef PTOCC_TESTS_REGISTERS_H
#define PTOCC_TESTS_REGISTERS_H

/* Fails the test if a scope of the kernel needs more registers or deeper loops than C310 has. */
void assert_fits_registers(const char *source);

#endif
