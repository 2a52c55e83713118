# The tuned command. A small compilation runs most of its code once, so it waits for cold pages and
# unpredicted branches. A build that counts branches therefore compiles some kernels, and from its
# counts gcc lays out the compiler as one unit, with the usual paths straight and together.

FRAMEWORK_KERNEL := src/cli/tuning/training.pto
TRAINING_KERNELS := $(sort $(wildcard examples/*.pto examples/*/*.pto)) $(FRAMEWORK_KERNEL)
COUNTING_PTOCC   := $(BUILD)/src/cli/counting-ptocc
COUNTS           := $(BUILD)/src/cli/counts

# A pair differs only in its suffix, so that gcc gives both the same file of counts.
COUNTING_OBJECTS := $(LIBRARY_OBJECTS:.o=.counting)
GUIDED_OBJECTS   := $(LIBRARY_OBJECTS:.o=.guided)

# All of -fprofile-use would also unroll and vectorise, and the larger code is slower here.
GUIDANCE := -flto=auto -fbranch-probabilities -Wno-missing-profile

# On x86, gcc clears and copies records with string instructions, which are slow to start.
SHORT_MOVES  := vector_loop:256:noalign,libcall:-1:noalign
TUNED_CFLAGS := $(if $(STATIC),-fno-pie) $(if $(filter x86_64-%,$(shell $(CC) -dumpmachine)),\
                    -mmemset-strategy=$(SHORT_MOVES) -mmemcpy-strategy=$(SHORT_MOVES))

$(COUNTING_OBJECTS): $(BUILD)/%.counting: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(TUNED_CFLAGS) -g0 -fprofile-arcs -MMD -MP -MF $@.d -c $< -o $@

$(BUILD)/src/emit/embedded.counting: $(BUILD)/generated/runtime.inc

$(COUNTING_PTOCC): $(COMMAND_OBJECTS) $(COUNTING_OBJECTS)
	$(CC) $(CFLAGS) -fprofile-arcs $(STATIC) $(LDFLAGS) $^ $(LDLIBS) -o $@

# Frameworks write kernels on buffers with addresses, as the planned IR is. What is counted while
# printing it is thrown away.
$(COUNTS): $(COUNTING_PTOCC) $(TRAINING_KERNELS)
	@$(RM) -r $@-kernels $(LIBRARY_OBJECTS:.o=.gcda) && mkdir $@-kernels
	n=0; for kernel in $(TRAINING_KERNELS); do \
	    $< --emit=pto --stop-after=plan --no-fuse $$kernel -o $@-kernels/$$((n += 1)).pto || exit; \
	done
	$< --emit=pto $(FRAMEWORK_KERNEL) -o $@-kernels/synchronised
	@$(RM) $(LIBRARY_OBJECTS:.o=.gcda)
	for kernel in $@-kernels/*.pto $(FRAMEWORK_KERNEL); do $< $$kernel >/dev/null || exit; done
	$< check $@-kernels/synchronised
	@touch $@

$(GUIDED_OBJECTS): $(BUILD)/%.guided: %.c $(COUNTS)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(TUNED_CFLAGS) $(GUIDANCE) -c $< -o $@

$(PTOCC): $(COMMAND_OBJECTS) $(GUIDED_OBJECTS)
	$(CC) $(CFLAGS) $(TUNED_CFLAGS) $(GUIDANCE) $(STATIC) $(LDFLAGS) $^ $(LDLIBS) -o $@

-include $(COUNTING_OBJECTS:=.d)
