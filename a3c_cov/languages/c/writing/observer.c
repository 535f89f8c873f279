/* Runs tests and writes down what they leave in memory, a fact to a line. `facts.py` reads them.

   Each test runs twice, with different bytes in unset memory, at different addresses and at
   different times. A fact that both runs give is one that a test can assert. */
#define _GNU_SOURCE
static int is_readable_argument(const char *bytes, long long size);
#define A3C_READABLE is_readable_argument
#include "a3c_test.c"

#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>

#include "observer.h"

#define MIN(a, b) ((a) < (b) ? (a) : (b))

enum { MAX_BLOCKS = 1 << 16, MAX_HEAP = 1 << 27, MAX_VARIABLES = 1024, MAX_REGIONS = 2048 };
enum { MAX_DEPTH = 6, MAX_ITEMS = 128, MAX_BYTES = 4096, MAX_FACTS = 2000, MAX_PATH = 200 };
enum { LOG_BYTES = 1 << 20, SOILED_BYTES = 8192 };

/* Shared with the process that runs the test. */
struct log {
    size_t length;
    enum { OUTSIDE, IN_CALL, FINISHED } stage;
    off_t errors; /* how much had been written to stderr when the last call returned */
    char text[LOG_BYTES];
};

struct block {
    const char *start;
    size_t size;
    bool freed;
};

struct variable {
    const char *name, *start;
    int shape;
    enum a3c_due due;
    bool seen;
};

/* Memory that has a name, so that a pointer into it can be asserted as `name + 3`. */
struct region {
    const char *start;
    size_t size, stride;
    char name[MAX_PATH];
};

static struct log *record;
static int variant, step, facts_left;
static bool is_last, fails_allocation, unreadable_argument, releasing;
static char moment, choice[MAX_PATH + 32];
static struct block *blocks;
static struct variable *variables;
static struct region *regions;
static const void *closed[64];
static size_t block_count, variable_count, region_count, closed_count, heap_bytes;

extern char __executable_start[], __data_start[], _end[];
__attribute__((weak)) void *__asan_region_is_poisoned(const void *, size_t);
void *__real_malloc(size_t);
void __real_free(void *);
int __real_fclose(FILE *);
pid_t __real_fork(void);

/* What unset memory holds. The two differ in every bit, and neither is common in text. */
static char filler(void)
{
    return variant ? 0x1a : (char)0xe5;
}

static const char *is_poisoned(const char *start, size_t size)
{
    return __asan_region_is_poisoned ? __asan_region_is_poisoned(start, size) : NULL;
}

/* The heap. Only with AddressSanitizer, which delays reuse, is anything really freed. */

static struct block *block_at(const void *address)
{
    for (size_t i = block_count; i-- > 0;)
        if ((uintptr_t)address - (uintptr_t)blocks[i].start <= blocks[i].size)
            return &blocks[i];
    return NULL;
}

/* The C library may have freed it unseen, as `getline` does. */
static bool is_freed(const struct block *block)
{
    return block->freed || is_poisoned(block->start, block->size > 0);
}

static void *allocate(size_t size, char fill)
{
    if (a3c_allocation_fails() || size > MAX_HEAP)
        return NULL;
    if ((heap_bytes += size) > MAX_HEAP || block_count == MAX_BLOCKS)
        abort();
    char *start = memset(__real_malloc(size), fill, size);
    if (blocks)
        blocks[block_count++] = (struct block){start, size, false};
    return start;
}

void *__wrap_malloc(size_t size)
{
    return allocate(size, filler());
}

void *__wrap_calloc(size_t count, size_t size)
{
    return allocate(size && count > MAX_HEAP / size ? SIZE_MAX : count * size, 0);
}

void __wrap_free(void *memory)
{
    struct block *block = memory ? block_at(memory) : NULL;
    if (!block || __asan_region_is_poisoned)
        __real_free(memory);
    else if (block->freed || block->start != memory)
        abort();
    if (block)
        block->freed = true;
}

void *__wrap_realloc(void *memory, size_t size)
{
    void *__real_realloc(void *, size_t);
    const struct block *old = memory ? block_at(memory) : NULL;
    if (memory && !old) /* the C library's own */
        return a3c_allocation_fails() ? NULL : __real_realloc(memory, size);
    void *moved = allocate(size, filler());
    if (moved && old) {
        memcpy(moved, memory, MIN(size, old->size));
        __wrap_free(memory);
    }
    return old && !size ? NULL : moved;
}

char *__wrap_strndup(const char *text, size_t most)
{
    size_t length = strnlen(text, most);
    char *copy = allocate(length + 1, 0);
    return copy ? memcpy(copy, text, length) : NULL;
}

char *__wrap_strdup(const char *text)
{
    return __wrap_strndup(text, strlen(text));
}

int __wrap_fclose(FILE *stream)
{
    closed[closed_count++ % A3C_COUNT(closed)] = stream;
    return __real_fclose(stream);
}

/* The clock: the second run takes place in another year, month, day, hour and second. */

int __wrap_clock_gettime(clockid_t clock, struct timespec *now)
{
    static long readings;
    (void)clock;
    *now = variant ? (struct timespec){1912345678, 987654321} : (struct timespec){1700000000, 0};
    now->tv_sec += readings++ * (1 + variant);
    return 0;
}

int __wrap_gettimeofday(struct timeval *result, void *zone)
{
    struct timespec now;
    (void)zone, __wrap_clock_gettime(0, &now);
    *result = (struct timeval){now.tv_sec, now.tv_nsec / 1000};
    return 0;
}

time_t __wrap_time(time_t *result)
{
    struct timespec now;
    __wrap_clock_gettime(0, &now);
    return result ? *result = now.tv_sec : now.tv_sec;
}

clock_t __wrap_clock(void)
{
    return __wrap_time(NULL) % 1000000 * 1000;
}

/* This program may start processes, to run each test in. The code under test may not. */

pid_t __wrap_fork(void)
{
    if (*current)
        abort();
    return __real_fork();
}

#define REFUSE(name) void __wrap_##name(void) { abort(); }
REFUSE(vfork) REFUSE(system) REFUSE(popen) REFUSE(posix_spawn) REFUSE(posix_spawnp)
REFUSE(kill) REFUSE(killpg)

/* Facts. */

static void note(char kind, int shape, const char *path, const char *format, ...)
{
    if (record->length > LOG_BYTES - 4 * MAX_TEXT)
        return;
    char *end = record->text + record->length;
    va_list arguments;
    end += sprintf(end, "%c\t%d\t%c\t%d\t%s\t%s\t", moment, step, kind, shape, choice, path);
    va_start(arguments, format);
    end += vsprintf(end, format, arguments);
    va_end(arguments);
    *end++ = '\n';
    record->length = end - record->text;
    facts_left--;
}

static void note_bytes(char kind, int shape, const char *path, const char *bytes, size_t size)
{
    static char digits[2 * MAX_BYTES + 1];
    if (size > MAX_BYTES)
        return;
    for (size_t i = 0; i < size; i++) {
        digits[2 * i] = "0123456789abcdef"[(unsigned char)bytes[i] >> 4];
        digits[2 * i + 1] = "0123456789abcdef"[bytes[i] & 15];
    }
    note(kind, shape, path, "%.*s", (int)(2 * size), digits);
}

static void add_region(const char *name, const char *start, size_t size, size_t stride)
{
    if (region_count < MAX_REGIONS) {
        regions[region_count] = (struct region){start, size, stride, ""};
        snprintf(regions[region_count++].name, MAX_PATH, "%s", name);
    }
}

static const struct region *region_at(const char *address)
{
    const struct region *just_past = NULL;
    for (const struct region *region = regions; region < regions + region_count; region++) {
        size_t offset = (uintptr_t)address - (uintptr_t)region->start;
        if (offset < region->size)
            return region;
        if (offset == region->size && region->name[0] != '&')
            just_past = region;
    }
    return just_past;
}

/* Return how many bytes may be read in the program's own data, up to `size`. */
static size_t static_room(const char *address, size_t size)
{
    if (address < __executable_start || address >= _end)
        return 0;
    size = MIN(size, (size_t)(_end - address));
    const char *bad = is_poisoned(address, size);
    return bad ? (size_t)(bad - address) : size;
}

static int is_readable_argument(const char *bytes, long long size)
{
    size_t wanted = size < 0 ? MAX_BYTES : (size_t)size;
    bool fine = (uintptr_t)bytes > 1 << 16 && wanted <= MAX_BYTES;
    for (size_t i = 0; fine && i < wanted; i++) {
        fine = !is_poisoned(bytes + i, 1);
        if (fine && size < 0 && !bytes[i])
            break;
    }
    unreadable_argument |= !fine;
    return fine;
}

static void see(const char *path, const char *at, int shape, size_t room, int depth);

static void see_items(const char *path, const char *at, int shape, size_t room, int depth)
{
    const struct a3c_shape *item = &a3c_shapes[shape];
    size_t size = item->a3c_size, count = size ? room / size : 0;
    if (item->a3c_kind == A3C_NUMBER || item->a3c_kind == A3C_CHAR) {
        size_t length = MIN(count, MAX_BYTES / size) * size, set = length;
        while (set && at[set - 1] == filler() && (moment == 'r' || block_at(at)))
            set--;
        note_bytes('A', shape, path, at, (set + size - 1) / size * size);
        return;
    }
    for (size_t i = 0; i < MIN(count, MAX_ITEMS); i++) {
        char inner[2 * MAX_PATH];
        snprintf(inner, sizeof inner, "%s[%zu]", path, i);
        see(inner, at + i * size, shape, size, depth);
    }
}

static void see_members(const char *path, const char *joint, const char *at, int shape, size_t room,
                        int depth)
{
    bool chosen = *choice;
    const struct a3c_member *member = &a3c_members[a3c_shapes[shape].a3c_inner];
    for (; member->a3c_name; member++) {
        char inner[2 * MAX_PATH];
        snprintf(inner, sizeof inner, "%s%s%s", path, joint, member->a3c_name);
        if (!chosen)
            snprintf(choice, sizeof choice, "%s%s", *member->a3c_choice ? path : "", member->a3c_choice);
        if (member->a3c_read_bits) {
            long long bits = member->a3c_read_bits(at);
            note_bytes('N', member->a3c_shape, inner, (const char *)&bits, sizeof bits);
        } else {
            see(inner, at + member->a3c_offset, member->a3c_shape, room - member->a3c_offset, depth);
        }
    }
    if (!chosen)
        *choice = 0;
}

static bool ends_in_flexible_array(int shape)
{
    const struct a3c_member *member = &a3c_members[a3c_shapes[shape].a3c_inner];
    while (member->a3c_name && member[1].a3c_name)
        member++;
    return member->a3c_name && !a3c_shapes[member->a3c_shape].a3c_size;
}

static void see_target(const char *path, const char *to, int shape, size_t room, int depth)
{
    const struct a3c_shape *item = &a3c_shapes[shape];
    size_t length = item->a3c_kind == A3C_CHAR ? strnlen(to, room) : room;
    bool several = room >= 2 * item->a3c_size && room % item->a3c_size == 0;
    if (length < room && !memchr(to, filler(), length))
        note_bytes('S', shape, path, to, length);
    else if (item->a3c_kind == A3C_RECORD && (!several || ends_in_flexible_array(shape)))
        see_members(path, "->", to, shape, room, depth);
    else
        see_items(path, to, shape, room, depth);
}

static void see_pointer(const char *path, const char *to, int shape, int depth)
{
    int inner = a3c_shapes[shape].a3c_inner;
    size_t stride = inner < 0 ? 0 : a3c_shapes[inner].a3c_size;
    const struct region *region = region_at(to);
    const struct block *block = block_at(to);
    if (!to) {
        note('0', shape, path, "");
    } else if (block && is_freed(block)) {
        return;
    } else if (region && (to != region->start + region->size || !block || block == block_at(region->start))) {
        note('I', shape, path, "%s %zu %zu", region->name, (size_t)(to - region->start), region->stride);
    } else {
        bool is_text = stride && a3c_shapes[inner].a3c_kind == A3C_CHAR;
        size_t room = block ? (size_t)(block->start + block->size - to)
                            : static_room(to, is_text ? MAX_BYTES : stride);
        if (room || !*choice)
            note('P', shape, path, "");
        if (block && !*choice)
            add_region(path, to, room, stride);
        if (stride && room >= stride && depth < MAX_DEPTH)
            see_target(path, to, inner, room, depth + 1);
    }
}

/* `room` is the number of bytes from `at` to the end of its object. */
static void see(const char *path, const char *at, int shape, size_t room, int depth)
{
    const struct a3c_shape *type = &a3c_shapes[shape];
    union { const char *pointer; long double real; } value;
    if (facts_left <= 0 || strlen(path) >= MAX_PATH)
        return;
    memcpy(&value, at, MIN(type->a3c_size, sizeof value));
    switch (type->a3c_kind) {
    case A3C_NUMBER:
    case A3C_CHAR:
        note_bytes('N', shape, path, at, type->a3c_size);
        break;
    case A3C_LONG_DOUBLE:
        note('L', shape, path, "%.*Lg", DECIMAL_DIG, value.real);
        break;
    case A3C_POINTER:
    case A3C_STREAM:
        see_pointer(path, value.pointer, shape, depth);
        break;
    case A3C_ARRAY:
        see_items(path, at, type->a3c_inner, type->a3c_size ? type->a3c_size : room, depth);
        break;
    case A3C_RECORD:
        see_members(path, ".", at, shape, room, depth);
        break;
    case A3C_OTHER:
        break;
    }
}

static void see_stream(const struct variable *variable)
{
    FILE *stream = *(FILE *const *)variable->start;
    for (size_t i = 0; i < A3C_COUNT(closed); i++)
        if (closed[i] == stream)
            return;
    if (stream) {
        note('T', variable->shape, variable->name, "%ld", ftell(stream));
        const struct text *text = contents_of(stream);
        note_bytes('F', variable->shape, variable->name, text->bytes, text->length);
    }
}

static void see_variables(char when)
{
    moment = when, facts_left = MAX_FACTS, region_count = 0;
    fflush(NULL);
    for (const struct variable *each = variables; each < variables + variable_count; each++) {
        const struct a3c_shape *type = &a3c_shapes[each->shape];
        bool is_array = type->a3c_kind == A3C_ARRAY;
        char name[MAX_PATH];
        snprintf(name, sizeof name, is_array ? "%s" : "&%s", each->name);
        add_region(name, each->start, type->a3c_size,
                   is_array ? a3c_shapes[type->a3c_inner].a3c_size : type->a3c_size);
    }
    for (struct variable *each = variables; each < variables + variable_count; each++) {
        bool wanted = is_last || (when == 'b' ? !each->seen : each->due == A3C_NOW);
        if (wanted && each->due != A3C_NEVER && a3c_shapes[each->shape].a3c_kind == A3C_STREAM)
            see_stream(each);
        else if (wanted && each->due != A3C_NEVER)
            see(each->name, each->start, each->shape, a3c_shapes[each->shape].a3c_size, 0);
        each->seen = true;
        if (when == 'a' && each->due == A3C_NOW)
            each->due = A3C_AT_END;
    }
}

void a3c_watch(const char *name, const volatile void *start, int shape, enum a3c_due due)
{
    if (variable_count < MAX_VARIABLES)
        variables[variable_count++] = (struct variable){name, (const char *)start, shape, due, false};
}

void a3c_enter(int last, long failing)
{
    int kept = errno;
    is_last = last, fails_allocation = failing;
    see_variables('b');
    a3c_fail_allocation(failing);
    record->stage = IN_CALL;
    errno = kept;
}

/* It has no variable but the array, so that a callee's whole frame is covered. */
void a3c_soil_stack(void)
{
    char unset[SOILED_BYTES];
    memset(unset, filler(), sizeof unset);
    __asm__ volatile("" : : "r"(unset) : "memory");
}

void a3c_leave(const char *name, const volatile void *result, int shape, enum a3c_due due)
{
    int kept = errno;
    bool allocation_failed = fails_allocation && !allocations_left;
    record->stage = OUTSIDE;
    a3c_fail_allocation(0);
    see_variables('a');
    facts_left = MAX_FACTS, moment = 'r';
    if (name)
        see(name, (const char *)result, shape, a3c_shapes[shape].a3c_size, due == A3C_NOW ? 0 : MAX_DEPTH);
    if (name && due == A3C_AT_END)
        a3c_watch(name, result, shape, due);
    moment = 'e';
    if (allocation_failed)
        note('X', -1, "allocation", "");
    for (int descriptor = 1; is_last && descriptor <= 2; descriptor++) {
        const struct text *text = contents_of(captured[descriptor]);
        note_bytes('O', -1, descriptor == 1 ? "STDOUT" : "STDERR", text->bytes, text->length);
    }
    if (is_last && !unreadable_argument)
        note_bytes('C', -1, "calls", calls.bytes, calls.length);
    if (is_last)
        record->stage = FINISHED, record->errors = lseek(2, 0, SEEK_CUR);
    step++, errno = kept;
    if (is_last && !releasing)
        _exit(PASSED);
}

static bool holds(const char *start, size_t size, const void *pointer)
{
    for (size_t at = -(uintptr_t)start % sizeof pointer; at + sizeof pointer <= size; at += sizeof pointer)
        if (*(const void *const *)(start + at) == pointer)
            return true;
    return false;
}

int a3c_may_release(const volatile void *given, int frees)
{
    const void *pointer = (const void *)given;
    const struct block *block = block_at(pointer);
    if (!pointer || (block && is_freed(block)))
        return false;
    if (!frees)
        return true;
    if (!block || block->start != pointer || holds(__data_start, _end - __data_start, pointer))
        return false;
    for (const struct block *other = blocks; other < blocks + block_count; other++)
        if (!other->freed && other != block && holds(other->start, other->size, pointer))
            return false;
    return true;
}

void a3c_released(int index)
{
    if (lseek(2, 0, SEEK_CUR) != record->errors) /* a sanitizer has complained */
        _exit(PASSED);
    note('R', -1, "release", "%d", index);
}

/* Running. */

static void *new_memory(size_t size, int sharing)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);
    need(memory != MAP_FAILED, "mmap");
    return memory;
}

static const struct a3c_test *observed;
static long milliseconds_allowed = 2000;

static void observed_run(void)
{
    struct itimerval limit = {{0, 0}, {milliseconds_allowed / 1000, milliseconds_allowed % 1000 * 1000}};
    setitimer(ITIMER_PROF, &limit, NULL);
    if (variant) {
        void *volatile shift = __builtin_alloca(4096 + 64);
        shift = __real_malloc(48), (void)shift;
        srand(12345);
        srand48(12345);
        setenv("TZ", "ODD-5:45", 1);
    }
    a3c_record_output();
    a3c_record_calls();
    a3c_soil_stack();
    observed->run();
    _exit(PASSED);
}

static int observe(const struct a3c_test *test, int which, struct log *log)
{
    observed = test, variant = which, record = log;
    log->length = 0, log->stage = OUTSIDE;
    return run_alone(&(struct a3c_test){test->name, observed_run});
}

static size_t line_length(const struct log *log, size_t at)
{
    return (char *)memchr(log->text + at, '\n', log->length - at) + 1 - (log->text + at);
}

/* Tell whether a log has a line. Lines mostly come in order, so `hint` says where to look first. */
static bool has_line(const struct log *log, const char *line, size_t length, size_t *hint)
{
    for (size_t at = *hint, tried = 0; tried < log->length;) {
        at = at < log->length ? at : 0;
        size_t own = line_length(log, at);
        if (own == length && memcmp(log->text + at, line, length) == 0) {
            *hint = at + own;
            return true;
        }
        at += own, tried += own;
    }
    return false;
}

static struct log *first, *second;

static void report_run(FILE *out, int status, const struct log *log)
{
    const struct text *errors = contents_of(captured[2]);
    fprintf(out, "run\t%d\t%d\t", status, log->stage);
    for (size_t i = 0; i < errors->length && (log->stage != FINISHED || (off_t)i < log->errors); i++)
        fprintf(out, "%02x", (unsigned char)errors->bytes[i]);
    fputc('\n', out);
}

static void report_facts(FILE *out)
{
    releasing = true;
    for (const struct a3c_test *test = a3c_tests; test->name; test++) {
        size_t hint = 0;
        fprintf(out, "test\t%s\n", test->name);
        report_run(out, observe(test, 0, first), first);
        if (first->stage != FINISHED)
            continue;
        report_run(out, observe(test, 1, second), second);
        for (size_t at = 0, length; at < first->length; at += length) {
            length = line_length(first, at);
            bool repeats = has_line(second, first->text + at, length, &hint);
            fprintf(out, "%c\t%.*s", repeats ? '=' : '~', (int)length, first->text + at);
        }
    }
}

#ifdef A3C_OTHER_JOB
static void A3C_OTHER_JOB(FILE *out, char **arguments);
#else
#define A3C_OTHER_JOB(out, arguments) abort()
#endif

/* The first argument is the file to write to. Any more are for a file that includes this one. */
int __wrap_main(int argc, char **argv)
{
    FILE *out = fopen(argv[1], "w");
    need(out != NULL, argv[1]);
    first = new_memory(sizeof *first, MAP_SHARED), second = new_memory(sizeof *second, MAP_SHARED);
    blocks = new_memory(MAX_BLOCKS * sizeof *blocks, MAP_PRIVATE);
    variables = new_memory(MAX_VARIABLES * sizeof *variables, MAP_PRIVATE);
    regions = new_memory(MAX_REGIONS * sizeof *regions, MAP_PRIVATE);
    if (argc > 2)
        A3C_OTHER_JOB(out, argv);
    else
        report_facts(out);
    fflush(out);
    _exit(0);
}
