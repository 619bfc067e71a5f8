/* Memory between two guard pages, for device allocations, shared memory and stacks. */
#pragma once

#include <cstddef>
#include <cstdint>

namespace emulator
{
/* Fills memory that a program must write before it reads. */
constexpr uint8_t POISON = 0xcd;

enum class Access
{
	None,
	Read,
	Write
};

class GuardedPages
{
  public:
	/* The pages start closed: any access faults. */
	explicit GuardedPages(size_t bytes);
	GuardedPages(const GuardedPages &) = delete;
	~GuardedPages();

	static size_t capacity_for(size_t bytes);
	char *begin() const { return start; }
	size_t capacity() const { return length; }
	Access allowed() const { return access; }
	void allow(Access wanted);

	/* The last place for `bytes` that is aligned for a 16-byte load. */
	char *tail(size_t bytes) const { return start + length - (bytes + 15) / 16 * 16; }

	/* Opens the pages, poisons tail(bytes), and has AddressSanitizer forbid the rest. */
	char *use_tail(size_t bytes);

  private:
	char *start;
	size_t length;
	Access access = Access::None;
};
} // namespace emulator
