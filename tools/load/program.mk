# gpugrep-load, a client program that is installed beside psql.

LOAD_OBJS = $(patsubst %.c,%.o,$(wildcard tools/load/*.c))
EXTRA_CLEAN += gpugrep-load $(LOAD_OBJS) $(LOAD_OBJS:.o=.d)

$(LOAD_OBJS): override CPPFLAGS += -I$(libpq_srcdir)
$(LOAD_OBJS): build/configuration
-include $(LOAD_OBJS:.o=.d)

gpugrep-load: $(LOAD_OBJS)
	$(CC) $(CFLAGS) -o $@ $^ $(LDFLAGS) $(LDFLAGS_EX) $(libpq) -licuuc -lz

.PHONY: install-loader uninstall-loader
all: gpugrep-load
install: install-loader
uninstall: uninstall-loader

install-loader: gpugrep-load
	$(MKDIR_P) '$(DESTDIR)$(bindir)'
	$(INSTALL_PROGRAM) $< '$(DESTDIR)$(bindir)/'

uninstall-loader:
	rm -f '$(DESTDIR)$(bindir)/gpugrep-load'
