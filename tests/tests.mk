# Each cmocka program is one file. It links the objects, as the archive hides their names.

test_programs    = $(patsubst %.c,$(BUILD)/%,$(sort $(wildcard tests/$1/test_*.c)))
UNIT_TESTS      := $(call test_programs,unit)
KERNEL_TESTS    := $(call test_programs,kernels)
SUPPORT_OBJECTS := $(call objects_of,$(sort $(wildcard tests/support/*.c)))
RUN_OBJECTS     := $(filter $(BUILD)/src/run/%,$(COMMAND_OBJECTS))

.PHONY: test test-unit test-kernels test-golden test-read-back update-golden

test: test-unit test-golden test-read-back test-kernels ## all tests; needs cmocka

test-unit: $(UNIT_TESTS:%=%.run)
test-kernels: $(KERNEL_TESTS:%=%.run)

test-golden: $(PTOCC)
	@sh tests/golden/run.sh $(PTOCC) $(GOLDEN)

test-read-back: $(PTOCC)
	@sh tests/golden/read_back.sh $(PTOCC) $(wildcard examples/*.pto examples/*/*.pto tests/golden/*/*.pto)

update-golden: $(PTOCC) ## rewrite the expected output of all golden tests, or of GOLDEN=FILES
	@sh tests/golden/run.sh --update $(PTOCC) $(GOLDEN)

$(BUILD)/tests/%.o: ALL_CPPFLAGS += $(POSIX) -Itests

$(BUILD)/tests/support.a: $(SUPPORT_OBJECTS) $(RUN_OBJECTS) $(LIBRARY_OBJECTS)
	@mkdir -p $(@D)
	@$(RM) $@
	@$(AR) qcs $@ $^

$(UNIT_TESTS) $(KERNEL_TESTS): %: %.o $(BUILD)/tests/support.a
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) $^ -lcmocka -pthread $(LDLIBS) -o $@

$(KERNEL_TESTS:%=%.run): $(PTOCC)

%.run: %
	@PTOCC=$(abspath $(PTOCC)) $<

include $(sort $(wildcard tests/*/*.mk))
-include $(SUPPORT_OBJECTS:.o=.d) $(UNIT_TESTS:%=%.d) $(KERNEL_TESTS:%=%.d)
