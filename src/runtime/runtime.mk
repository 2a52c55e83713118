# The runtime's headers ship inside the output, so a tool turns them into constant tables.

HOST_CC         ?= $(CC)
RUNTIME_HEADERS := $(sort $(wildcard src/runtime/*.h src/runtime/model/*.h))
EMBED           := $(BUILD)/embed

$(EMBED): $(wildcard src/runtime/embed/*)
	@mkdir -p $(@D)
	$(HOST_CC) -std=c11 -pedantic $(WARNINGS) -O1 -Isrc $(filter %.c,$^) -o $@

# The folders are prerequisites so that removing a header counts as a change.
$(BUILD)/generated/runtime.inc: $(EMBED) $(RUNTIME_HEADERS) $(dir $(RUNTIME_HEADERS))
	@mkdir -p $(@D)
	$(EMBED) src/runtime/ $(RUNTIME_HEADERS:src/runtime/%=%) >$@

$(BUILD)/src/emit/embedded.o: $(BUILD)/generated/runtime.inc
