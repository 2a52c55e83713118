# libFuzzer harnesses, under AddressSanitizer and UndefinedBehaviorSanitizer.

FUZZ_SECONDS ?= 20
FUZZ_SEED    ?= 1
FUZZ_CC      ?= clang
FUZZERS      := $(patsubst %.c,$(BUILD)/%,$(sort $(wildcard tests/fuzz/fuzz_*.c)))

.PHONY: fuzz fuzzers

fuzz: ## run each fuzzer for FUZZ_SECONDS; needs clang and libFuzzer
	$(MAKE) BUILD=$(BUILD)/fuzz CC='$(FUZZ_CC)' CPPFLAGS='$(CPPFLAGS) -DMOST_UNPACKED_OPS=50' \
	    CFLAGS='-O1 -g $(SANITIZERS) -fsanitize=fuzzer-no-link' fuzzers
	@sh tests/fuzz/run.sh $(BUILD)/fuzz/tests/fuzz -seed=$(FUZZ_SEED) -max_total_time=$(FUZZ_SECONDS)

fuzzers: $(FUZZERS)

$(BUILD)/tests/fuzz/fuzz_compile: $(LIBRARY_OBJECTS) $(BUILD)/tests/fuzz/mutator.o
$(BUILD)/tests/fuzz/fuzz_npy: $(filter $(BUILD)/src/base/%,$(LIBRARY_OBJECTS)) $(BUILD)/src/run/npy.o

$(FUZZERS): %: %.o
	$(CC) $(ALL_CFLAGS) -fsanitize=fuzzer $(LDFLAGS) $^ $(LDLIBS) -o $@
