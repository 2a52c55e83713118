# The vendor's compiler reads C310 text as C++17, which the host model's build in C cannot vouch for.

EVERY_OP := $(BUILD)/tests/device/every_op
NOT_FOR_A_DEVICE := tests/golden/verify/% tests/golden/c310/doubles.pto
DEVICE_FILES ?= $(EVERY_OP).pto \
                $(filter-out $(NOT_FOR_A_DEVICE),$(sort $(wildcard tests/device/*.pto examples/*.pto tests/golden/*/*.pto)))

.PHONY: test-device

$(EVERY_OP): %: %.o $(BUILD)/tests/support.a
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) $^ -lcmocka $(LDLIBS) -o $@

$(EVERY_OP).pto: $(EVERY_OP)
	$< >$@

test-device: $(PTOCC) $(filter $(EVERY_OP).pto,$(DEVICE_FILES)) ## check C310 text as C++17 and as C; needs clang
	@sh tests/device/check.sh $(PTOCC) $(DEVICE_FILES)
	@sh tests/device/host.sh $(PTOCC)

-include $(EVERY_OP).d
