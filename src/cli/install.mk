PREFIX ?= /usr/local
VERSION = $(shell sed -n 's/^.define PTOCC_VERSION "\(.*\)"/\1/p' include/ptocc.h)

INSTALLED := bin/ptocc include/ptocc.h lib/libptocc.a lib/pkgconfig/ptocc.pc share/man/man1/ptocc.1
PUBLISHED := Makefile README.md .ci .clang-format .clang-tidy docs examples include src tests

.PHONY: install uninstall dist

install: all ## copy the command, the library, its header and the man page to PREFIX
	for file in $(INSTALLED); do mkdir -p "$(DESTDIR)$(PREFIX)/$${file%/*}"; done
	install -m 755 $(PTOCC) "$(DESTDIR)$(PREFIX)/bin"
	install -m 644 include/ptocc.h "$(DESTDIR)$(PREFIX)/include"
	install -m 644 $(LIBRARY) "$(DESTDIR)$(PREFIX)/lib"
	install -m 644 docs/ptocc.1 "$(DESTDIR)$(PREFIX)/share/man/man1"
	{ printf 'prefix=%s\nversion=%s\n' "$(PREFIX)" $(VERSION) | sed 's/ /\\ /g'; \
	  cat src/cli/ptocc.pc.in; } >"$(DESTDIR)$(PREFIX)/lib/pkgconfig/ptocc.pc"
	chmod 644 "$(DESTDIR)$(PREFIX)/lib/pkgconfig/ptocc.pc"

uninstall: ## remove those again
	for file in $(INSTALLED); do $(RM) "$(DESTDIR)$(PREFIX)/$$file"; done

dist: ## the sources as a .tar.gz in the build folder
	$(RM) -r $(BUILD)/dist
	mkdir -p $(BUILD)/dist/ptocc-$(VERSION)
	cp -R $(wildcard $(PUBLISHED) LICENSE*) $(BUILD)/dist/ptocc-$(VERSION)
	tar -C $(BUILD)/dist -czf $(BUILD)/ptocc-$(VERSION).tar.gz ptocc-$(VERSION)
	$(RM) -r $(BUILD)/dist
