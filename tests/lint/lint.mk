# Checks of the source text, and builds with other compilers and instruments.

ALL_C_FILES := $(sort $(shell find $(wildcard include src tests examples docs) -name '*.[ch]'))
SANITIZERS  := -fsanitize=address,undefined -fno-sanitize-recover=all
TESTS       ?= test

.PHONY: format check-format check-tidy check-warnings check-layers check-diagnostics sanitize coverage

format: ## lay out all C files
	clang-format -i $(ALL_C_FILES)

check-format:
	@clang-format --dry-run -Werror $(ALL_C_FILES) || { echo 'run make format'; false; }

# A header is checked through the files that include it.
check-tidy: $(patsubst %,$(BUILD)/tidy/%.ok,$(filter %.c,$(ALL_C_FILES))) ## clang-tidy on all code

$(BUILD)/tidy/%.ok: % .clang-tidy $(filter %.h,$(ALL_C_FILES)) | objects
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- -std=c11 $(ALL_CPPFLAGS) $(POSIX) -Itests 2>$@.log || \
	    { cat $@.log; false; }
	@touch $@

check-warnings: ## no warning under gcc or clang
	$(MAKE) BUILD=$(BUILD)/gcc CC=gcc CFLAGS='-O2 -Werror' objects
	$(MAKE) BUILD=$(BUILD)/clang CC=clang CFLAGS='-O0 -Werror' objects

check-layers:
	@sh tests/lint/layers.sh

check-diagnostics: ## each error and warning has a golden test
	@awk -f tests/lint/diagnostics.awk tests/golden/*/*.err $(LIBRARY_SOURCES)

test: check-layers check-diagnostics

# This build packs every vector scope, so the same small tests hold both ways to the same results.
sanitize: ## all tests, or TESTS=TARGETS, under AddressSanitizer and UndefinedBehaviorSanitizer
	$(MAKE) BUILD=$(BUILD)/sanitize CFLAGS='-O1 -g $(SANITIZERS)' STATIC= \
	    CPPFLAGS='$(CPPFLAGS) -DMOST_UNPACKED_OPS=0' $(TESTS)

coverage: ## the share of the library's lines that all tests, or TESTS, run; needs gcov
	$(MAKE) BUILD=$(BUILD)/coverage CFLAGS='-O0 --coverage' STATIC= $(TESTS)
	@sh tests/lint/coverage.sh $(LIBRARY_SOURCES:%.c=$(BUILD)/coverage/%.o)
