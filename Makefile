# ptocc. `make help` lists the targets. Variables: BUILD, CC, CFLAGS, LDFLAGS, TUNED, PREFIX, DESTDIR.

BUILD  ?= build
CFLAGS ?= -O2 -g
OBJCOPY ?= objcopy

WARNINGS     := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes
ALL_CPPFLAGS  = -Iinclude -Isrc -I$(BUILD)/generated $(CPPFLAGS)
ALL_CFLAGS    = -std=c11 -pedantic $(WARNINGS) $(CFLAGS)
POSIX        := -D_XOPEN_SOURCE=700
LDLIBS       := -lm

sources_in = $(sort $(foreach folder,$1,$(wildcard src/$(folder)/*.c src/$(folder)/*/*.c)))
objects_of = $(1:%.c=$(BUILD)/%.o)

LIBRARY_SOURCES := $(call sources_in,base ir syntax analysis passes lower emit driver)
COMMAND_SOURCES := $(call sources_in,run cli)
LIBRARY_OBJECTS := $(call objects_of,$(LIBRARY_SOURCES))
COMMAND_OBJECTS := $(call objects_of,$(COMMAND_SOURCES))
PTOCC           := $(BUILD)/ptocc
LIBRARY         := $(BUILD)/libptocc.a

# Loading shared libraries would take longer than compiling a kernel does.
STATIC ?= $(if $(filter /%,$(shell $(CC) -print-file-name=libc.a)),-static)

.PHONY: all clean help objects
.DELETE_ON_ERROR:
.SECONDARY:

all: $(PTOCC) $(LIBRARY) ## the command and the library

objects: $(LIBRARY_OBJECTS) $(COMMAND_OBJECTS)

$(LIBRARY_OBJECTS): ALL_CFLAGS += -fPIC -fvisibility=hidden
$(COMMAND_OBJECTS): ALL_CPPFLAGS += $(POSIX)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c $< -o $@

# One object in which only the public names stay global, so that none clashes with a user's.
$(BUILD)/libptocc.o: $(LIBRARY_OBJECTS)
	$(LD) -r $^ -o $@
	$(OBJCOPY) --localize-hidden $@

$(LIBRARY): $(BUILD)/libptocc.o
	$(RM) $@
	$(AR) rcs $@ $<

clean: ## remove all that was built
	$(RM) -r $(BUILD)

help: ## this list
	@sed -n 's/^\([a-z-]*\):.*## /\1|/p' $(filter-out %.d,$(MAKEFILE_LIST)) | sort | \
	    awk -F'|' '{ printf "%-16s %s\n", $$1, $$2 }'

include $(sort $(wildcard src/*/*.mk docs/*.mk examples/*.mk)) tests/tests.mk
-include $(LIBRARY_OBJECTS:.o=.d) $(COMMAND_OBJECTS:.o=.d)
