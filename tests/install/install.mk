.PHONY: test-install test-threads

test-install: dist ## install from the tarball and from a clone; needs git, pkg-config, c++, locales
	@MAKEFLAGS= sh tests/install/run.sh $(BUILD)/ptocc-$(VERSION).tar.gz

test-threads: ## compile on many threads under ThreadSanitizer
	$(MAKE) BUILD=$(BUILD)/threads CFLAGS='-O1 -g -fsanitize=thread' \
	    $(BUILD)/threads/tests/unit/test_threads
	$(BUILD)/threads/tests/unit/test_threads
