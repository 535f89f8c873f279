/* The heap and static data of a test.

   Inputs and whatever the target allocates come from one arena, which is emptied after each test.
   So addresses repeat from run to run, nothing leaks, and it is known which handles are alive.
   Everything in the arena but the live blocks is poisoned for AddressSanitizer.

   A second arena serves the other layouts, in which `repeat.c` runs a test again:

   | layout       | where the blocks lie                                                      |
   | even         | all moved alike. SWEPT_LAYOUTS of these give each every place in a page   |
   | odd          | with random gaps, and every other time in reverse order                   |
   | MOVED_LAYOUT | in reverse order                                                          | */

enum { ARENA_BYTES = 64 << 20, MAX_TEST_BYTES = 32 << 20, RED_ZONE = 256, MAX_BLOCKS = 1 << 16 };
/* A written test aligns its inputs as they are here, if it may matter: see `A3C_ALIGNED`. */
enum { INPUT_ALIGNMENT = 64, MALLOC_ALIGNMENT = 16, MAX_STACK_INPUT = 1 << 16 };
enum { ARENA_MARGIN = 1 << 20, SWEPT_LAYOUTS = 4096 / INPUT_ALIGNMENT, MOVED_LAYOUT = 1 << 16 };
/* How far to look for a red zone between two pointers. */
enum { MAX_SEARCHED_GAP = 4096 };
/* They differ in every bit that an address inside one does not set. */
static void *const arena_places[] = {(void *)0x200000000000, (void *)0x3ffffc000000};

enum origin { FRAME, INPUT, GUESSED, ALLOCATED };

/* Where the target got a block or a stream. It is noted only while leaks are looked for. */
struct birth {
    u32 call, number; /* both from 1; the number is that of `a3c_fail_allocation`, or 0 */
    u32 frames[MAX_FRAMES];
};

struct block {
    u8 *start;
    u64 size;
    u32 origin;
    u32 freed; /* the number of the call that did so, from 1 */
    bool resized;
    bool finished; /* it is an input that a call has emptied and released */
    bool lent, filled; /* a stub could have written to it, and one has */
    u32 mark;
    struct birth birth;
};

static struct {
    u8 *arenas[2], *base, *next;
    bool downward, scattered, inputs_from_malloc;
    u32 count;
    i64 until_failure; /* the allocation that brings this to 0 fails */
    u32 failures, allocations, frees; /* the last two are of the current call */
    struct block *blocks;
} heap;

struct region {
    u8 *start, *saved;
    u64 size;
};

static struct region *statics;
static u32 static_count;

static void poison(const void *start, size_t size)
{
    if (__asan_poison_memory_region)
        __asan_poison_memory_region(start, (size + 7) & ~(size_t)7);
}

static void unpoison(const void *start, size_t size)
{
    if (__asan_unpoison_memory_region)
        __asan_unpoison_memory_region(start, size);
}

static void open_heap(void)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    for (u32 i = 0; i < COUNT(heap.arenas); i++) {
        heap.arenas[i] = mmap(arena_places[i], ARENA_BYTES, PROT_READ | PROT_WRITE, flags, -1, 0);
        poison(heap.arenas[i], ARENA_BYTES);
    }
    heap.base = heap.next = heap.arenas[0];
    heap.blocks = __real_calloc(MAX_BLOCKS, sizeof *heap.blocks);
}

static void start_layout(u32 layout)
{
    u64 offset = ARENA_MARGIN;
    heap.base = heap.arenas[layout != 0];
    heap.scattered = layout % 2, heap.downward = layout % 4 == 3 || layout == MOVED_LAYOUT;
    if (layout && layout != MOVED_LAYOUT) {
        /* An odd stride still visits every place, and the first few are far apart. */
        u64 within_page = layout / 2 * 21 % SWEPT_LAYOUTS * INPUT_ALIGNMENT;
        offset = (next_random() % ARENA_MARGIN & -4096) + within_page;
        trail.program_shift = (1ull << 40) + (next_random() >> 28 & -4096) + within_page;
    }
    heap.next = heap.downward ? heap.base + ARENA_BYTES - offset : heap.base + offset;
}

static void empty_heap(void)
{
    for (u32 i = 0; i < heap.count; i++)
        if (!heap.blocks[i].freed)
            poison(heap.blocks[i].start, heap.blocks[i].size);
    heap.count = heap.failures = heap.until_failure = 0;
    start_layout(variation.layout);
}

static bool in_heap(const void *address)
{
    return (uintptr_t)address - (uintptr_t)heap.base < ARENA_BYTES;
}

/* Return the block that an address is in or nearest to. */
static struct block *block_at(const void *address)
{
    if (!in_heap(address) || !heap.count)
        return NULL;
    u32 low = 0, high = heap.count;
    while (high - low > 1) {
        u32 middle = (low + high) / 2;
        const struct block *block = &heap.blocks[middle];
        if (heap.downward ? (const u8 *)address < block->start + block->size + RED_ZONE / 2
                          : (const u8 *)address >= block->start - RED_ZONE / 4)
            low = middle;
        else
            high = middle;
    }
    return &heap.blocks[low];
}

/* Return an address in a form that is the same in every layout, and any other word as it is. */
static u64 portable(u64 word)
{
    const struct block *block = block_at((void *)word);
    if (block)
        return mix(block - heap.blocks, word - (uintptr_t)block->start);
    return word >> 44 && !(word >> 48) ? 1 : word;
}

/* Tell whether a number is the low half of an address in the heap, or in a caller's frame. */
static bool is_cut_address(uintptr_t number)
{
    const u8 *whole = (const u8 *)((uintptr_t)heap.base >> 32 << 32 | number);
    const struct block *block = block_at(whole);
    return (block && (u64)(whole - block->start) <= block->size)
           || (u32)(number - (uintptr_t)__builtin_frame_address(0)) < 1 << 14;
}

/* The program's own data cannot be moved, so its addresses are changed as they become numbers, and
   changed back as numbers become pointers. A number that only happens to be such an address, which
   it would not be in another build, leads nowhere. */
unsigned long __a3c_convert(unsigned long address)
{
    bool shifted = trail.program_shift && in_program(address - trail.program_shift);
    trail.cut_address |= trail.used_address && !(address >> 32) && is_cut_address(address);
    trail.used_address |= shifted || in_program(address) || (address >> 36 && !(address >> 48));
    if (in_program(address))
        return address + trail.program_shift;
    return shifted ? address - trail.program_shift : address;
}

static bool is_poisoned(uintptr_t start, size_t size)
{
    return __asan_region_is_poisoned && __asan_region_is_poisoned((void *)start, size);
}

/* Only the heap's blocks can be put in reverse order. Any other two objects are made to compare as
   if they were. A pointer that has strayed from its object, as in `--p >= start`, is left alone. */
static bool appear_reversed(uintptr_t left, uintptr_t right)
{
    uintptr_t low = MIN(left, right), high = MAX(left, right);
    bool low_in_heap = in_heap((void *)low), high_in_heap = in_heap((void *)high);
    if (!heap.downward || (low_in_heap && high_in_heap) || low < (uintptr_t)__executable_start)
        return false;
    if ((is_poisoned(low, 1) && is_poisoned(low - 1, 1))
        || (is_poisoned(high, 1) && is_poisoned(high - 1, 1)))
        return false;
    return low_in_heap != high_in_heap || in_program(low) != in_program(high)
           || is_poisoned(low, MIN(high - low, MAX_SEARCHED_GAP));
}

/* A written test takes such inputs from `malloc`, which promises less alignment. */
static bool any_input_needs_malloc(void)
{
    for (const struct block *block = heap.blocks; block < heap.blocks + heap.count; block++)
        if ((block->origin == INPUT || block->origin == GUESSED)
            && (block->freed || block->resized || block->size > MAX_STACK_INPUT))
            return true;
    return false;
}

static u8 *place_block(size_t size, size_t alignment, enum origin origin)
{
    uintptr_t gap = RED_ZONE;
    if (heap.inputs_from_malloc && (origin == INPUT || origin == GUESSED))
        alignment = MALLOC_ALIGNMENT;
    if (heap.scattered && heap.count < 1024)
        gap += next_random() % 1024;
    if (heap.downward)
        return (u8 *)(((uintptr_t)heap.next - gap - size) & -alignment);
    return (u8 *)(((uintptr_t)heap.next + gap + alignment - 1) & -alignment);
}

/* The `fill` is a byte, or UNSET. */
enum { UNSET = -1 };
static void *allocate(size_t size, size_t alignment, enum origin origin, int fill, uintptr_t pc)
{
    u8 *start = place_block(size, alignment, origin);
    if (size > MAX_TEST_BYTES)
        fault(CRASH, pc, "size-limit", "asked for %zu bytes of memory", size);
    if (start < heap.base + RED_ZONE || start + size > heap.base + ARENA_BYTES - RED_ZONE
        || heap.count == MAX_BLOCKS) {
        run.synthetic |= heap.allocations < 16; /* it is the test's calls that have added up */
        fault(CRASH, pc, "memory", "kept allocating, past %d MB or %d blocks", ARENA_BYTES >> 20,
              MAX_BLOCKS);
    }
    heap.blocks[heap.count++] = (struct block){start, size, origin, .birth.call = run.calls};
    run.circumstances |= origin == GUESSED ? GUESSED_SIZE : 0;
    heap.next = heap.downward ? start : start + size;
    run.steps += size / 128;
    if (run.is_hasty && run.steps > run.step_limit)
        out_of_steps();
    unpoison(start, size);
    return fill == UNSET ? __a3c_unset(start, size) : plain_fill(start, fill, size);
}

static void shrink(struct block *block, size_t size)
{
    poison(block->start, block->size);
    unpoison(block->start, block->size = size);
    block->resized = true;
}

/* These follow the frame pointers, so they must be part of the function that the target called. */
#define IN_WRAPPER static inline __attribute__((always_inline))

IN_WRAPPER struct birth birth_here(u32 number)
{
    struct birth birth = {run.calls, number};
    const uintptr_t *frame = __builtin_frame_address(0);
    for (u32 i = 0; run.checks_leaks && i < MAX_FRAMES && in_program(frame[1]); i++) {
        birth.frames[i] = frame[1];
        if (frame[0] <= (uintptr_t)frame || frame[0] >= run.top_frame)
            break;
        frame = (const uintptr_t *)frame[0];
    }
    return birth;
}

IN_WRAPPER void *allocate_for_target(size_t size, size_t alignment, bool zeroed, uintptr_t pc)
{
    heap.allocations++;
    if (--heap.until_failure == 0) {
        heap.failures++, errno = ENOMEM, run.circumstances |= FAILED_ALLOCATION;
        return NULL;
    }
    void *start = allocate(size, alignment, ALLOCATED, zeroed ? 0 : UNSET, pc);
    heap.blocks[heap.count - 1].birth = birth_here(heap.allocations);
    return start;
}

static void note_stale_use(const struct block *); /* build.c */

static struct block *block_to_free(void *pointer, uintptr_t pc)
{
    struct block *block = block_at(pointer);
    if (!block || block->start != pointer || block->origin == FRAME)
        fault(UNDEFINED, pc, "bad-free", "AddressSanitizer: attempting free on address which was "
                                         "not malloc()-ed");
    if (block->freed) {
        note_stale_use(block);
        fault(UNDEFINED, pc, "double-free", "AddressSanitizer: attempting double-free");
    }
    return block;
}

/* Tell whether the C library allocated this itself, as `getline` does. */
static bool is_foreign(void *pointer)
{
    WEAK int __sanitizer_get_ownership(const volatile void *);
    if (in_heap(pointer) || in_program((uintptr_t)pointer))
        return false;
    return !run.active || !__sanitizer_get_ownership || __sanitizer_get_ownership(pointer);
}

void *__wrap_malloc(size_t size)
{
    return run.active ? allocate_for_target(size, 16, false, CALLER) : __real_calloc(1, size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    if (!run.active)
        return __real_calloc(count, size);
    size_t total = size && count > SIZE_MAX / size ? SIZE_MAX : count * size;
    return allocate_for_target(total, 16, true, CALLER);
}

void *__wrap_aligned_alloc(size_t alignment, size_t size)
{
    if (alignment & (alignment - 1) || alignment > 1 << 16 || !alignment || size % alignment)
        fault(UNDEFINED, CALLER, "alignment", "AddressSanitizer: invalid alignment requested");
    return allocate(size, MAX(alignment, 16), ALLOCATED, UNSET, CALLER);
}

void __wrap_free(void *pointer)
{
    if (!pointer)
        return;
    if (is_foreign(pointer)) {
        __real_free(pointer);
        return;
    }
    struct block *block = block_to_free(pointer, CALLER);
    block->freed = MAX(run.calls, 1), heap.frees++;
    poison(block->start, block->size);
}

/* The block always moves, so that a stale pointer shows. */
void *__wrap_realloc(void *pointer, size_t size)
{
    if (!run.active || (pointer && is_foreign(pointer)))
        return __real_realloc(pointer, size);
    struct block *old = pointer ? block_to_free(pointer, CALLER) : NULL;
    void *moved = allocate_for_target(size, 16, false, CALLER);
    if (moved && old) {
        plain_copy(moved, pointer, MIN(old->size, size));
        __wrap_free(pointer);
    }
    if (moved && old && !size) { /* as the C library does */
        __wrap_free(moved);
        return NULL;
    }
    return moved;
}

IN_WRAPPER char *duplicate(const char *text, size_t length, uintptr_t pc)
{
    char *copy = allocate_for_target(length + 1, 16, true, pc);
    return copy ? plain_copy(copy, text, length) : NULL;
}

char *__wrap_strdup(const char *text)
{
    return duplicate(text, strlen(text), CALLER);
}

char *__wrap_strndup(const char *text, size_t most)
{
    return duplicate(text, strnlen(text, most), CALLER);
}

/* The C library would hand an arena block to its own `realloc`. */
ssize_t __wrap_getdelim(char **line, size_t *capacity, int delimiter, FILE *stream)
{
    ssize_t __real_getdelim(char **, size_t *, int, FILE *);
    char *own = NULL;
    size_t own_capacity = 0;
    ssize_t length = __real_getdelim(&own, &own_capacity, delimiter, stream);
    if (!*line || *capacity < own_capacity) {
        __wrap_free(*line);
        *line = allocate(*capacity = own_capacity, 16, ALLOCATED, 0, CALLER);
    }
    if (length > 0)
        plain_copy(*line, own, length + 1);
    __real_free(own);
    return length;
}

ssize_t __wrap_getline(char **line, size_t *capacity, FILE *stream)
{
    return __wrap_getdelim(line, capacity, '\n', stream);
}

enum { PAGE = 1 << 16, LARGE_REGION = 4 * PAGE };

/* Remember the target's variables as they are now. A large run of zeros needs no copy. */
static void save_static(u8 *start, u64 size)
{
    extern char __bss_start[];
    u8 *saved = NULL;
    if (size < LARGE_REGION || start < (u8 *)__bss_start)
        saved = plain_copy(__real_calloc(1, size), start, size);
    statics = __real_realloc(statics, (static_count + 1) * sizeof *statics);
    statics[static_count++] = (struct region){start, saved, size};
}

static void restore_statics(void)
{
    for (const struct region *region = statics; region < statics + static_count; region++) {
        if (region->saved) {
            plain_copy(region->start, region->saved, region->size);
            continue;
        }
        u8 *end = region->start + region->size;
        u8 *first = (u8 *)(((uintptr_t)region->start + PAGE - 1) & -PAGE);
        u8 *last = (u8 *)((uintptr_t)end & -PAGE);
        plain_fill(region->start, 0, first - region->start);
        madvise(first, last - first, MADV_DONTNEED);
        plain_fill(last, 0, end - last);
    }
}
