/* What the parts of the child share. It is compiled after the enums and limits of `protocol.py`. */
#ifndef A3C_RUNTIME_H
#define A3C_RUNTIME_H

#define _GNU_SOURCE
#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "probes.h"

typedef uint8_t u8;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int64_t i64;

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define UNLIKELY(test) __builtin_expect(!!(test), 0)
#define CALLER ((uintptr_t)__builtin_return_address(0))
#define WEAK __attribute__((weak))

/* The test that is running, or ran last. */
static struct {
    bool active;     /* control is in the target */
    bool synthetic;   /* it has an input that real callers may never pass */
    bool bypasses_constructor;
    bool excused;    /* it failed a precondition, or is in a call of another file */
    bool tainted;    /* this process cannot be trusted with another test */
    bool used_files;
    bool strict;
    bool checks_leaks;
    bool hunting;    /* hazards are measured */
    bool is_hasty;   /* it is given up before it fills a block that takes it past its steps */
    enum status status;
    u32 serial, calls;
    int last_site, ticks, tick_limit;
    u64 steps, blocks, step_limit;
    u64 given_steps; /* the first `step_limit`, before a sanitizer's report sets that to 0 */
    u64 overflowed_at; /* one more than `steps` at a signed overflow */
    u64 stub_called_at;
    u32 circumstances, noted; /* so far, and when it went wrong */
    u32 lost_by, lost_in;     /* the function and the number of the call that leaked */
    uintptr_t pc, caller;     /* of a fault, and of the library call that it may be in */
    uintptr_t top_frame;
    const char *file;         /* of a check that knows its line */
    char kind[48], detail[400];
} run;

/* Supplied by the generated harness. */
extern const unsigned long *const __a3c_callees[];

/* AddressSanitizer's interface. Without it, memory errors go unseen and all else works. */
WEAK void __asan_poison_memory_region(const volatile void *, size_t);
WEAK void __asan_unpoison_memory_region(const volatile void *, size_t);
WEAK void *__asan_region_is_poisoned(void *, size_t);

extern char __executable_start[], _end[];
static inline bool in_program(uintptr_t address)
{
    return address >= (uintptr_t)__executable_start && address < (uintptr_t)_end;
}

/* The C library's own, which neither our wrappers nor the sanitizer's see. */
static void *(*plain_copy)(void *, const void *, size_t);
static void *(*plain_fill)(void *, int, size_t);
static size_t (*plain_length)(const char *, size_t);
void *__real_calloc(size_t, size_t);
void *__real_realloc(void *, size_t);
void __real_free(void *);

static inline u64 mix(u64 a, u64 b)
{
    u64 h = (a + 0x9e3779b97f4a7c15u) * 0xff51afd7ed558ccdu ^ b;
    h = (h ^ h >> 32) * 0xc4ceb9fe1a85ec53u;
    return h ^ h >> 29;
}

static inline u64 mix_bytes(u64 h, const void *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        h = (h ^ ((const u8 *)bytes)[i]) * 0x100000001b3u;
    return mix(h, length);
}

/* A growing message. */
struct buffer {
    u8 *bytes;
    size_t length, capacity;
};

static inline void *extend(struct buffer *buffer, size_t more)
{
    if (buffer->length + more > buffer->capacity) {
        buffer->capacity = 2 * (buffer->length + more);
        buffer->bytes = __real_realloc(buffer->bytes, buffer->capacity);
    }
    buffer->length += more;
    return buffer->bytes + buffer->length - more;
}

static inline void put(struct buffer *buffer, const void *bytes, size_t length)
{
    plain_copy(extend(buffer, length), bytes, length);
}

static inline void put32(struct buffer *buffer, u32 word)
{
    __builtin_memcpy(extend(buffer, 4), &word, 4);
}

static inline void put64(struct buffer *buffer, u64 word)
{
    __builtin_memcpy(extend(buffer, 8), &word, 8);
}

static inline u32 take32(const u8 **from)
{
    u32 word;
    __builtin_memcpy(&word, *from, 4);
    *from += 4;
    return word;
}

static inline u64 take64(const u8 **from)
{
    u64 word;
    __builtin_memcpy(&word, *from, 8);
    *from += 8;
    return word;
}

/* Tell whether a fault is the generator's and not the target's. A synthetic input
   excuses a crash or a hang, but not what the code does on purpose. */
static inline bool is_generator_fault(void)
{
    bool on_purpose = run.status == BLOCKED || run.status == EXIT || !strcmp(run.kind, "abort");
    return run.status > TOLERATED_UB && (run.excused || (run.synthetic && !on_purpose));
}

/* faults.c. `note_fault` lets the target go on; `fault` and `leave_target` end the test. */
static void note_fault(enum status, uintptr_t pc, const char *kind, const char *format, ...);
static _Noreturn void leave_target(void);
#define fault(...) (note_fault(__VA_ARGS__), leave_target())

#endif
