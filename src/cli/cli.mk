# Tuning takes gcc 10, and whoever sets CC or CFLAGS has a build of their own in mind.
ifeq ($(origin CC) $(origin CFLAGS),default file)
TUNED ?= $(filter /%,$(shell { [ "$$($(CC) -dumpversion | cut -d. -f1)" -ge 10 ] && \
                                $(CC) -print-prog-name=lto1; } 2>/dev/null))
endif

ifneq ($(TUNED),)
include src/cli/tuning/tuning.mk
else
# The archive hides the library's arenas and text, so the command links its own copy.
$(PTOCC): $(COMMAND_OBJECTS) $(LIBRARY) $(call objects_of,$(call sources_in,base))
	$(CC) $(ALL_CFLAGS) $(STATIC) $(LDFLAGS) $^ $(LDLIBS) -o $@
endif

# A sanitizer guards only blocks from malloc, so there no chunk may fit in the static pages.
ifneq ($(filter -fsanitize=%,$(CFLAGS)),)
$(BUILD)/src/cli/pages.o: ALL_CPPFLAGS += -DFIRST_PAGES=1
endif
