# tests/kernels/test_examples.c checks the numbers of each example kernel.

.PHONY: demo test-call-kernel

demo: $(PTOCC) ## compile examples/softmax.pto, and run it on both back ends
	@mkdir -p $(BUILD)/examples
	$(PTOCC) examples/softmax.pto -o $(BUILD)/examples/softmax.cce
	@sed -n '/__VEC_SCOPE__/,$$p' $(BUILD)/examples/softmax.cce | sed -n '1,24p;25s/[^ ].*/.../p'
	$(PTOCC) run examples/softmax.pto --on=c
	$(PTOCC) run examples/softmax.pto --on=c310 --check

$(BUILD)/examples/%.c: examples/%.pto $(PTOCC)
	@mkdir -p $(@D)
	$(PTOCC) --emit=c $< -o $@

$(BUILD)/examples/call_kernel: examples/call_kernel.c $(BUILD)/examples/vector_add.c
	$(CC) -std=c11 -pedantic -Wall -Wextra $(CFLAGS) -I$(@D) $(LDFLAGS) $< $(LDLIBS) -o $@

test: test-call-kernel

test-call-kernel: $(BUILD)/examples/call_kernel
	@$< | diff -u examples/call_kernel.out -

$(BUILD)/tidy/examples/call_kernel.c.ok: $(BUILD)/examples/vector_add.c
$(BUILD)/tidy/examples/call_kernel.c.ok: ALL_CPPFLAGS += -isystem $(BUILD)/examples
