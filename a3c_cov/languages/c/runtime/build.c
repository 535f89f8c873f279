/* Build a test's arguments from the instructions in a request, and make its calls.

   The instructions carry all sizes and offsets, so nothing here depends on the target's types.
   `inputs/shapes.py` writes them, and says what each one means. */

enum instruction {
    KEEP, INTEGER, BITS, FLOATING, RECORD, OBJECT, ITEMS, CHARS, SPACE, NOTHING, AT_MOST, INTO,
    HANDLE, ADDRESS, GLOBAL, STREAM, FAIL_ALLOCATION, INVENTED, ARGUMENT_CLASS, BACK,
};
enum chars_flag { TERMINATED = 1, NO_FORMAT = 2 };
/* What a call does with a slot of its frame, once it has returned. */
enum effect { HOLDS_OBJECT, POINTS_TO_OBJECT, IS_OBJECT, RELEASES_OBJECT };
enum { MAX_CALLS = 64, MAX_OBJECTS = 256, MAX_USES = 1024, MAX_ARGUMENTS = 8, NO_FIELD = 0xffff };
enum { FLEXIBLE = 0x7fffffff };

/* The buffer that a field was given, for the lengths and end pointers beside it. */
struct extent {
    u8 *start;
    u64 count;
};

struct record {
    u8 *start;
    struct extent *fields;
    const struct record *outer;
};

struct object {
    u8 *pointer;
    u32 kind, call, effect, last_use, released;
};

static struct {
    const u8 *next;
    u64 limit; /* the most that the next integer may be, if `limited` */
    bool limited;
    u64 tail_bytes;
    u32 object_count, use_count, argument_count, arguments_taken;
    u8 *frames[MAX_CALLS];
    u32 failures[MAX_CALLS];
    struct object objects[MAX_OBJECTS];
    u32 uses[MAX_USES];
    u32 argument_classes[MAX_ARGUMENTS];
} test;

static struct extent build(u8 *at, const struct record *record);

static inline u32 word(void)
{
    return take32(&test.next);
}

static void store_pointer(u8 *at, const void *pointer)
{
    __builtin_memcpy(at, &pointer, sizeof pointer);
}

static u8 *load_pointer(const u8 *at)
{
    u8 *pointer;
    __builtin_memcpy(&pointer, at, sizeof pointer);
    return pointer;
}

static u64 integer(void)
{
    u64 value = take64(&test.next);
    if (test.limited)
        value = MIN(value, test.limit);
    test.limited = false;
    return value;
}

static void build_bits(u8 *at)
{
    u32 first = word(), width = word();
    u64 value = integer();
    for (u32 bit = 0; bit < width; bit++) {
        u8 *byte = at + (first + bit) / 8, mask = 1 << (first + bit) % 8;
        *byte = value >> bit & 1 ? *byte | mask : *byte & ~mask;
    }
}

static void build_floating(u8 *at)
{
    u32 size = word();
    union { u64 bits; double real; } given = {take64(&test.next)};
    union { float narrow; double real; long double wide; } value = {.wide = 0};
    if (size == sizeof value.narrow)
        value.narrow = given.real;
    else if (size == sizeof value.real)
        value.real = given.real;
    else
        value.wide = given.real;
    plain_copy(at, &value, size);
}

static struct extent build_record(u8 *at, const struct record *outer)
{
    u32 count = word();
    struct extent fields[count + 1];
    struct record record = {at, fields, outer};
    for (u32 i = 0; i < count; i++) {
        u32 offset = word();
        fields[i] = build(at + offset, &record);
    }
    return (struct extent){at, 1};
}

/* Where a buffer goes: in place if it has a capacity, or else in a block of its own. */
struct placing {
    u32 stride, capacity, minimum, leader, spare;
};

static struct placing read_placing(void)
{
    struct placing placing;
    __builtin_memcpy(&placing, test.next, sizeof placing);
    test.next += sizeof placing;
    return placing;
}

static u8 *place(u8 *at, struct placing placing, u64 count, const struct record *record)
{
    if (placing.capacity == FLEXIBLE)
        test.tail_bytes = (count + placing.spare) * placing.stride;
    if (placing.capacity)
        return at;
    count = MAX(count + placing.spare, placing.minimum);
    if (placing.leader != NO_FIELD)
        count = MAX(count, record->fields[placing.leader].count + placing.spare);
    u8 *start = allocate(count * placing.stride, 64, INPUT, 0, 0);
    store_pointer(at, start);
    return start;
}

static struct extent build_items(u8 *at, const struct record *record)
{
    struct placing placing = read_placing();
    u32 count = word();
    u8 *start = place(at, placing, count, record);
    for (u32 i = 0; i < count; i++)
        build(start + (u64)i * placing.stride, record);
    return (struct extent){start, count};
}

static struct extent build_chars(u8 *at, const struct record *record)
{
    struct placing placing = read_placing();
    u32 flags = word(), length = word();
    u8 *start = plain_copy(place(at, placing, length, record), test.next, length);
    test.next += length;
    if (flags & TERMINATED)
        start[length] = 0;
    for (u32 i = 0; flags & NO_FORMAT && i < length; i++)
        start[i] = start[i] == '%' ? '_' : start[i];
    return (struct extent){start, length};
}

/* An object with a flexible array member gets room for the longest, then is cut to size. */
static struct extent build_object(u8 *at, const struct record *record)
{
    u32 size = word(), tail_room = word();
    u8 *start = allocate(size + tail_room, 64, INPUT, 0, 0);
    struct block *block = &heap.blocks[heap.count - 1];
    store_pointer(at, start);
    test.tail_bytes = 0;
    build(start, record);
    if (tail_room)
        shrink(block, size + test.tail_bytes);
    return (struct extent){start, 1};
}

static bool is_alive(const struct object *object)
{
    const struct block *block = block_at(object->pointer);
    return !object->released && !(block && block->freed);
}

static struct extent use_handle(u8 *at)
{
    u32 kind = word(), size = word(), count = 0, alive[MAX_OBJECTS];
    u64 choice = take64(&test.next);
    for (u32 i = test.object_count; i-- > 0;)
        if (test.objects[i].kind == kind && is_alive(&test.objects[i]))
            alive[count++] = i;
    if (!count)
        leave_target();
    struct object *object = &test.objects[alive[choice % count]];
    run.invented |= object->last_use == run.calls + 1; /* twice in one call */
    object->last_use = run.calls + 1;
    if (test.use_count < MAX_USES)
        test.uses[test.use_count++] = object - test.objects;
    if (size)
        plain_copy(at, object->pointer, size);
    else
        store_pointer(at, object->pointer);
    if (word())
        build(object->pointer, NULL);
    return (struct extent){object->pointer, 1};
}

static void build_stream(u8 *at)
{
    u32 length = word();
    FILE *stream = __wrap_tmpfile();
    if (pwrite(fileno(stream), test.next, length, 0) < 0)
        leave_target();
    test.next += length;
    store_pointer(at, stream);
}

static struct extent build(u8 *at, const struct record *record)
{
    struct extent extent = {NULL, 0};
    switch ((enum instruction)word()) {
    case KEEP:
        break;
    case INTEGER: {
        u32 size = word();
        u64 value[2] = {integer(), size > 8 ? take64(&test.next) : 0};
        plain_copy(at, value, size);
        extent.count = value[0];
        break;
    }
    case BITS:
        build_bits(at);
        break;
    case FLOATING:
        build_floating(at);
        break;
    case RECORD:
        return build_record(at, record);
    case OBJECT:
        return build_object(at, record);
    case ITEMS:
        return build_items(at, record);
    case CHARS:
        return build_chars(at, record);
    case SPACE: {
        struct placing placing = read_placing();
        extent.count = integer();
        extent.start = place(at, placing, extent.count, record);
        break;
    }
    case NOTHING:
        store_pointer(at, NULL);
        extent.count = integer();
        break;
    case AT_MOST: {
        u64 count = record->fields[word()].count, scale = word(), less = word();
        test.limit = count * scale - MIN(count * scale, less), test.limited = true;
        return build(at, record);
    }
    case INTO: {
        extent = record->fields[word()];
        u64 stride = word(), wanted = integer();
        store_pointer(at, extent.start ? extent.start + MIN(wanted, extent.count) * stride : NULL);
        break;
    }
    case HANDLE:
        return use_handle(at);
    case ADDRESS:
        store_pointer(at, __a3c_addresses[word()]);
        return build(at, record);
    case GLOBAL:
        return build(__a3c_addresses[word()], record);
    case STREAM:
        build_stream(at);
        break;
    case FAIL_ALLOCATION:
        heap.until_failure = integer();
        break;
    case INVENTED:
        run.invented = true;
        return build(at, record);
    case ARGUMENT_CLASS: { /* the frame has a row of integer slots, then a row of doubles */
        u32 class = word(), row = class == 1, slot = 0;
        for (u32 i = 0; i < test.argument_count; i++)
            slot += (test.argument_classes[i] == 1) == row;
        test.argument_classes[test.argument_count++] = class;
        return build(at + 8 * (row * MAX_ARGUMENTS + slot), record);
    }
    case BACK:
        store_pointer(at, record->outer->start);
        break;
    }
    return extent;
}

/* Called before each `va_arg`. Only those of the function that the test called are checked. */
void __a3c_argument(int passed_class)
{
    if (met.variadic_entries != 1 || !test.argument_count)
        return;
    u32 taken = test.arguments_taken++;
    if (taken + 1 >= test.argument_count || test.argument_classes[taken] != (u32)passed_class) {
        run.invented = true;
        fault(UNDEFINED, CALLER, "va_arg", "took a variable argument that it was not given");
    }
}

static void apply_effect(u8 *frame, u32 number)
{
    enum effect effect = word();
    u32 kind = word();
    u8 *slot = frame + word(), *pointer = effect == IS_OBJECT ? slot : load_pointer(slot);
    if (effect == POINTS_TO_OBJECT && pointer)
        pointer = block_at(pointer) && block_at(pointer)->freed ? NULL : load_pointer(pointer);
    for (u32 i = 0; i < test.object_count; i++)
        if (test.objects[i].pointer == pointer && test.objects[i].kind == kind)
            test.objects[i].released = true;
    if (pointer && effect != RELEASES_OBJECT && test.object_count < MAX_OBJECTS)
        test.objects[test.object_count++] = (struct object){pointer, kind, run.calls - 1, number, 0, 0};
}

/* The gap keeps an overflow on the target's stack away from our frames. */
static __attribute__((noinline)) void enter_target(u32 function, void *frame)
{
    volatile char gap[16384];
    gap[0] = 0;
    errno = 0;
    run.active = true;
    __a3c_thunks[function](frame);
    run.active = false;
    (void)gap[0];
}

static void make_calls(bool stop_before_last)
{
    for (u32 count = word(); run.calls < count && run.status <= WAIVED;) {
        u32 function = word(), variadic = word(), failures = heap.failures;
        u8 *frame = test.frames[run.calls] = allocate(word(), 64, FRAME, 0, 0);
        heap.until_failure = test.argument_count = test.arguments_taken = met.variadic_entries = 0;
        build(frame, NULL);
        if (variadic) /* an end mark, so that taking any argument of none is noticed too */
            test.argument_count++;
        if (stop_before_last && run.calls + 1 == count)
            return;
        run.calls++;
        enter_target(function, frame);
        test.failures[run.calls - 1] = heap.failures - failures;
        for (u32 effects = word(), number = 0; number < effects; number++)
            apply_effect(frame, number);
    }
}

/* Run a test from the program's initial state. What it leaves stays until the next one. */
static void run_test(const u8 *instructions, u64 step_limit, int tick_limit, bool stop_before_last)
{
    reset_library();
    reset_system();
    restore_statics();
    empty_heap();
    start_recording();
    test.next = instructions;
    test.object_count = test.use_count = test.limited = 0;
    run.status = RETURNED, run.calls = run.steps = run.ticks = run.pc = 0, run.last_site = -1;
    run.invented = false, run.step_limit = step_limit, run.tick_limit = tick_limit;
    if (!_setjmp(way_out))
        make_calls(stop_before_last);
    tidy_stack((uintptr_t)__builtin_frame_address(0));
    finish_recording();
}
