/* What a generated harness needs. Every file of the subject is compiled with this included. */
#ifndef FUZZ_RUNTIME_H
#define FUZZ_RUNTIME_H

/* The subject allocates from an arena, so that a wild free or a leak does not end the fuzzer. */
#define malloc fuzz_malloc
#define calloc fuzz_calloc
#define realloc fuzz_realloc
#define free fuzz_free
#define __assert_fail fuzz_assert_fail

/* Copy the next bytes of the input, or zeros once it has run out. */
void fuzz_take(void *to, unsigned long size);
/* Return the next byte of the input. */
unsigned fuzz_byte(void);
/* Return zeroed memory with zeros around it, which lasts until the next input. */
void *fuzz_room(unsigned long size);
/* Return a run of the input with a NUL after it, and store its length. */
void *fuzz_text(unsigned long *length);
/* Fill the bytes just before a text from the input. */
void fuzz_header(void *text);

#endif
