/*
 * __shared__ means static here.  Gathering the kernels' zero-filled data in one place lets each
 * block start with all of it poisoned.  A section attribute would not do: GCC ignores it in
 * templates.
 */
SECTIONS
{
	.static_shared : ALIGN(16)
	{
		HIDDEN(static_shared_begin = .);
		*.cu.o(.bss .bss.*)
		. = ALIGN(16);
		HIDDEN(static_shared_end = .);
	}
}
INSERT AFTER .bss;
