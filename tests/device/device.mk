# The vendor's compiler reads C310 text as C++17, which the host model's build in C cannot vouch for.

DEVICE_FILES ?= $(sort $(wildcard examples/*.pto tests/golden/*/*.pto))

.PHONY: test-device

test-device: $(PTOCC) ## check the device side of C310 text as C++17; needs clang
	@sh tests/device/check.sh $(PTOCC) $(DEVICE_FILES)
