.PHONY: test-emitted

test: test-emitted

test-emitted: $(PTOCC) $(filter $(BUILD)/tests/kernels/test_known_%,$(KERNEL_TESTS))
	@sh tests/emitted/run.sh $(abspath $^)
