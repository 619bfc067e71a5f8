# make dist and make deb, which docs/install.md describes.

RELEASE = $(shell sed -n 's/^  "version": "\(.*\)",$$/\1/p' META.json)
PACKAGES ?= build

.PHONY: dist deb

dist:
	@mkdir -p '$(PACKAGES)'
	git archive --prefix=gpugrep-$(RELEASE)/ --output='$(PACKAGES)/gpugrep-$(RELEASE).tar.gz' HEAD

deb: all
	@PG_CONFIG='$(PG_CONFIG)' packaging/deb $(RELEASE) '$(PACKAGES)'
