/* Build a test's arguments from its values, and make its calls.

   The harness has a table of rows for each function. The rows carry all sizes and offsets, so
   nothing here depends on the target's types. `inputs/builders.py` says what each row means. */

enum { MAX_CALLS = MAX_REPEATED_CALLS, MAX_OBJECTS = 1024, MAX_USES = 2048, REAL_CLASS = 1 };

typedef unsigned long word;
typedef void setter(void *at, long long value);

/* A function's table starts with this. */
struct callee {
    void (*thunk)(void *frame);
    word frame_size, variadic, foreign;
    struct usage_rule usage;
    word arguments, effect_count;
    struct { word how, kind, offset; } effects[];
};

struct placement {
    word stride, storage, minimum, spare, leader, growth, rank, sides[MAX_DIMENSIONS];
};

/* The buffer that a field was given, for the lengths and end pointers beside it. */
struct extent {
    u8 *start;
    u64 count;
};

struct record {
    u8 *holder; /* its address, if it has a block to itself */
    const word *row;
    struct extent *fields;
    const struct record *outer;
};

struct object {
    u8 *pointer;
    u32 kind, call, effect, last_use, released;
    bool is_broken, has_failed; /* its constructor has failed, or a later call on it */
};

static struct {
    const word *table;
    u8 *holder;
    u64 tail_bytes;
    u32 object_count, use_count, argument_count, arguments_taken;
    bool variadic, is_negative; /* of the last call, and its result */
    bool filled_in; /* the last call got a struct with a number in it */
    bool releases_alone[MAX_CALLS]; /* the call was given one object, and released it */
    u32 failures[MAX_CALLS];
    u64 results[MAX_CALLS];
    struct object objects[MAX_OBJECTS];
    u32 uses[MAX_USES];
    u32 argument_classes[MAX_ARGUMENTS];
} test;

static struct extent build(word builder, u8 *at, const struct record *record);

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

/* Return the number, or 0 if it is negative. */
static u64 build_integer(const word *row, u8 *at, const struct record *record)
{
    bool negative = (*cursor == SMALL || *cursor == LARGE) && cursor[4] >> 7;
    u64 value = take_integer();
    if (row[0] == INTEGER || row[0] == EXTREME_LENGTH)
        note_number(negative ? -value : value);
    test.filled_in |= value && row[0] != LENGTH && record && record->outer;
    if (row[0] == LISTED)
        value = row[3 + value];
    else if (row[0] == FALSE_LENGTH || (row[0] == EXTREME_LENGTH && (value > MAX_BUFFER_ITEMS || !record->fields[row[3]].start)))
        run.synthetic |= value > record->fields[row[3]].count;
    else if (row[0] != INTEGER)
        value = MIN(row[0] == WITHIN ? value : UINT64_MAX, record->fields[row[3]].count);
    if (row[2])
        ((setter *)row[2])(at, value);
    else
        plain_copy(at, (u64[]){value, -(u64)negative}, row[1]);
    return negative ? 0 : value;
}

static void build_floating(word size, u8 *at)
{
    union { float narrow; double real; long double wide; } value = {.wide = 0};
    double given = take_real();
    note_real(given);
    if (size == sizeof value.narrow)
        value.narrow = given;
    else if (size == sizeof value.real)
        value.real = given;
    else
        value.wide = given;
    plain_copy(at, &value, size);
}

static void build_record(const word *row, u8 *at, const struct record *outer)
{
    u32 count = take_length();
    struct extent fields[count + 1];
    struct record record = {test.holder, row, fields, outer};
    test.holder = NULL;
    for (u32 i = 0; i < count; i++)
        fields[i] = build(row[3 + 2 * i], at + row[2 + 2 * i], &record);
}

static struct extent build_buffer(const word *row, u8 *at, const struct record *record)
{
    const struct placement *placement = (const void *)(row + 1);
    word last = row[1 + sizeof *placement / sizeof(word)];
    u64 count = row[0] == SPACE ? take_integer() : take_length();
    u64 given = count, cells = placement->rank > 0;
    u8 *start = at;
    test.holder = NULL;
    for (u32 i = 0; i < placement->rank; i++)
        cells *= record->fields[placement->sides[i]].count;
    count = placement->rank ? MIN(count, cells) : count;
    if (placement->storage < IN_PLACE) {
        u64 led = placement->growth ? record->fields[placement->leader].count * placement->growth : cells;
        u64 room = MAX(MAX(count, led) + placement->spare, placement->minimum);
        start = allocate(room * placement->stride, INPUT_ALIGNMENT, placement->storage ? GUESSED : INPUT,
                         row[0] == SPACE ? last : 0, 0);
        store_pointer(at, start);
    }
    for (u32 i = 0; row[0] == ITEMS && i < count; i++)
        build(last, start + i * placement->stride, record);
    for (u32 i = count; row[0] == ITEMS && i < given; i++)
        cursor = after_value(cursor);
    if (row[0] == CHARS) {
        plain_copy(start, cursor, count);
        cursor += given;
        for (u32 i = 0; last && i < count; i++)
            start[i] = start[i] == '%' ? '_' : start[i];
    }
    if (placement->storage == TAIL)
        test.tail_bytes = (count + placement->spare) * placement->stride;
    return (struct extent){start, count};
}

/* An object with a flexible array member gets room for the longest, then is cut to size. */
static struct extent build_object(const word *row, u8 *at, const struct record *record)
{
    u8 *start = allocate(row[1] + row[2], INPUT_ALIGNMENT, INPUT, 0, 0);
    struct block *block = &heap.blocks[heap.count - 1];
    store_pointer(at, start);
    test.holder = start, test.tail_bytes = 0;
    struct extent inner = build(row[3], start, record);
    test.holder = NULL;
    if (row[2])
        shrink(block, row[1] + test.tail_bytes);
    return inner.start ? inner : (struct extent){start, 1};
}

static u8 *find_holder(const word *row, const struct record *record)
{
    const word *wanted = test.table + row[1];
    for (const struct record *outer = record->outer; outer; outer = outer->outer)
        if (outer->row == wanted)
            return outer->holder;
    return row[2] && record->row == wanted ? record->holder : NULL;
}

static bool is_alive(const struct object *object)
{
    const struct block *block = block_at(object->pointer);
    return !object->released && !(block && block->freed);
}

static struct object *choose_object(u32 kind, u64 choice)
{
    u32 count = 0, alive[MAX_OBJECTS];
    for (u32 i = test.object_count; i-- > 0;)
        if (test.objects[i].kind == kind && is_alive(&test.objects[i]))
            alive[count++] = i;
    if (!count || test.use_count == MAX_USES)
        leave_target();
    return &test.objects[test.uses[test.use_count++] = alive[choice % count]];
}

static struct extent use_handle(const word *row, u8 *at)
{
    if (row[3])
        take_length();
    struct object *object = choose_object(row[1], take_integer());
    run.synthetic |= object->last_use == run.calls + 1 || row[3]; /* passed twice, or changed */
    run.synthetic |= object->is_broken;
    run.circumstances |= object->has_failed ? AFTER_ERROR : 0;
    run.bypasses_constructor |= row[3] != 0;
    object->last_use = run.calls + 1;
    for (u32 changes = row[3] ? take_length() : 0; changes; changes--)
        build(row[3], object->pointer, NULL);
    if (row[2])
        plain_copy(at, object->pointer, row[2]);
    else
        store_pointer(at, object->pointer);
    return (struct extent){object->pointer, 1};
}

static void build_stream(u8 *at)
{
    u32 length = take_length();
    FILE *stream = __wrap_tmpfile();
    if (!stream || pwrite(fileno(stream), cursor, length, 0) < 0)
        leave_target();
    cursor += length;
    store_pointer(at, stream);
}

/* With no name, it is standard input. */
static void build_file(const char *name)
{
    u32 length = take_length();
    run.used_files |= name != NULL;
    if (!name)
        set_input(cursor, length);
    else if (!make_file(name, cursor, length))
        leave_target();
    cursor += length;
}

/* The variable's name is in the row, or else in a peer field. */
static void build_environment(const word *row, const struct record *record)
{
    const char *name = row[2] ? (const char *)row[2] : (const char *)record->fields[row[3]].start;
    u32 length = take_length();
    set_variable(name, row[1] ? cursor : NULL, length);
    cursor += length;
}

/* The frame has a row of integer slots for variable arguments, then a row of doubles. */
static struct extent build_variable(const word *row, u8 *at, const struct record *record)
{
    u32 used[2] = {0, 0}, count = take_length();
    while (test.argument_count < count) {
        take_length();
        const word *member = row + 1 + 2 * take_integer();
        bool real = member[0] == REAL_CLASS;
        test.argument_classes[test.argument_count++] = member[0];
        build(member[1], at + 8 * (real * MAX_ARGUMENTS + used[real]++), record);
    }
    return (struct extent){NULL, count};
}

static struct extent build(word builder, u8 *at, const struct record *record)
{
    const word *row = test.table + builder;
    switch ((enum build_op)row[0]) {
    case KEEP:
        cursor = after_value(cursor);
        break;
    case INTEGER: case LISTED: case LENGTH: case WITHIN: case FALSE_LENGTH: case EXTREME_LENGTH:
        return (struct extent){NULL, build_integer(row, at, record)};
    case FLOATING:
        build_floating(row[1], at);
        break;
    case RECORD:
        build_record(row, at, record);
        break;
    case ONE_OF:
        take_length();
        return build(row[1 + take_integer()], at, record);
    case OBJECT:
        return build_object(row, at, record);
    case ITEMS: case CHARS: case SPACE:
        return build_buffer(row, at, record);
    case INTO: {
        struct extent extent = record->fields[row[1]];
        u64 wanted = take_integer() + row[3];
        store_pointer(at, extent.start ? extent.start + MIN(wanted, extent.count) * row[2] : NULL);
        return extent;
    }
    case BACK:
        take_length();
        store_pointer(at, find_holder(row, record));
        break;
    case HANDLE:
        return use_handle(row, at);
    case SET: /* the user's own expression may call the target */
        run.active = true;
        ((setter *)row[1])(at, 0);
        run.active = false;
        return build(row[2], at, record);
    case GLOBAL:
        return build(row[3], plain_fill((void *)row[1], 0, row[2]), record);
    case STREAM:
        build_stream(at);
        break;
    case FAIL_ALLOCATION:
        heap.until_failure = take_integer();
        break;
    case SYNTHETIC_STATE:
        run.synthetic = true, run.bypasses_constructor |= row[2];
        return build(row[1], at, record);
    case VARIABLE:
        return build_variable(row, at, record);
    case ENVIRONMENT:
        build_environment(row, record);
        break;
    case FILE_CONTENTS:
        build_file((const char *)row[1]);
        break;
    case REGISTER:
        build_script(row);
        break;
    }
    return (struct extent){NULL, 0};
}

/* Called before each `va_arg`. Only those of the function that the test called are checked. */
void __a3c_argument(int passed_class)
{
    if (reached.variadic_entries != 1 || !test.variadic)
        return;
    u32 taken = test.arguments_taken++;
    if (taken >= test.argument_count || test.argument_classes[taken] != (u32)passed_class) {
        run.synthetic = true;
        fault(UNDEFINED, CALLER, "va_arg", "took a variable argument that it was not given");
    }
}

/* Called with the result of each of a test's calls, if that is a number or a pointer. */
void __a3c_returned(long long value, int is_pointer)
{
    test.results[run.calls - 1] = is_pointer ? portable(value) : (u64)value;
    test.is_negative = !is_pointer && value < 0;
    note_value(test.results[run.calls - 1], 0);
    keep_word(usage.result = value);
}

static void apply_effect(enum ownership effect, u32 kind, u8 *slot, u32 number)
{
    u8 *pointer = effect == VALUE ? slot : load_pointer(slot);
    if (effect == STORED && pointer)
        pointer = block_at(pointer) && block_at(pointer)->freed ? NULL : load_pointer(pointer);
    bool was_whole = false;
    for (struct object *each = test.objects; each < test.objects + test.object_count; each++)
        if (each->pointer == pointer && each->kind == kind)
            was_whole |= !each->released && !each->is_broken, each->released = true;
    bool is_broken = effect != VALUE && usage.has_failed, is_unmade = effect == POINTER && test.is_negative;
    /* Its caller will not release it again, so what only it points to is lost. */
    struct block *block = block_at(pointer);
    if (block && block->start == pointer && effect == RELEASED)
        block->finished = heap.frees > 0;
    else if (block && block->start == pointer && effect == POINTER)
        block->finished = (is_broken || is_unmade) && block->birth.call + 1 == run.calls;
    is_broken |= effect == POINTER && usage.fills_part && !was_whole;
    if (is_unmade) /* it has failed to prepare the object */
        return;
    if (pointer && effect != RELEASED && test.object_count < MAX_OBJECTS)
        test.objects[test.object_count++] = (struct object){pointer, kind, run.calls - 1, number, 0, 0, is_broken};
}

/* An object that is released on its own takes along what others, such as an iterator, point to. */
static void note_stale_use(const struct block *block)
{
    bool takes_object = test.use_count && test.objects[test.uses[test.use_count - 1]].last_use == run.calls;
    if (block->freed < run.calls && test.releases_alone[block->freed - 1] && takes_object)
        run.circumstances |= AFTER_RELEASE;
}

/* The gap keeps an overflow on the target's stack away from our frames. */
static __attribute__((noinline)) void enter_target(const struct callee *callee, void *frame)
{
    volatile char gap[16384 + variation.layout % MOVED_LAYOUT * 16 * 17 % 4096];
    gap[0] = 0;
    errno = 0;
    run.top_frame = (uintptr_t)gap;
    run.active = true;
    callee->thunk(frame);
    run.active = false;
    (void)gap[0];
}

static void make_calls(u32 most)
{
    for (u32 count = take_length(); run.calls < MIN(count, most) && run.status <= TOLERATED_UB;) {
        take_length();
        reached.function = take_integer(), reached.call++, reached.outcomes = 0;
        const struct callee *callee = (const void *)(test.table = __a3c_callees[reached.function]);
        u8 *frame = allocate(callee->frame_size, 64, FRAME, 0, 0);
        u32 failures = heap.failures, uses = test.use_count;
        heap.allocations = heap.frees = test.filled_in = 0;
        run.circumstances &= ~FAILED_ALLOCATION;
        heap.until_failure = test.argument_count = test.arguments_taken = reached.variadic_entries = 0;
        test.variadic = callee->variadic, test.is_negative = false;
        start_task();
        build(callee->arguments, frame, NULL);
        test.results[run.calls] = 0, test.failures[run.calls++] = AN_ALLOCATION | A_STDIO_CALL;
        run.excused = callee->foreign;
        test.releases_alone[run.calls - 1] = test.use_count == uses + 1 && callee->effect_count == 1
                                          && callee->effects[0].how == RELEASED;
        before_call(&callee->usage, frame, test.filled_in);
        enter_target(callee, frame);
        after_call(&callee->usage);
        for (u32 i = uses; i < test.use_count && usage.has_failed && callee->usage.rules & RETURNS_ERROR_CODE; i++)
            test.objects[test.uses[i]].has_failed = true;
        settle_arithmetic();
        run.excused = false;
        test.failures[run.calls - 1] = (heap.failures > failures) * AN_ALLOCATION | failure.happened * A_STDIO_CALL;
        a3c_fail_call(NULL, 0);
        for (u32 i = 0; i < callee->effect_count; i++)
            apply_effect(callee->effects[i].how, callee->effects[i].kind,
                         frame + callee->effects[i].offset, i);
        look_for_leak(callee->usage.rules);
    }
}

/* Run a test from the program's initial state. What it leaves stays until the next one. */
static void run_test(const u8 *values, u32 most_calls, u64 step_limit, int tick_limit)
{
    reset_library();
    reset_system();
    reset_hardware();
    restore_statics();
    reset_leaks();
    start_recording();
    empty_heap();
    cursor = values, test.holder = NULL;
    test.object_count = test.use_count = 0;
    run.status = RETURNED, run.calls = run.steps = run.blocks = run.ticks = run.pc = 0, run.last_site = -1;
    run.synthetic = run.bypasses_constructor = run.excused = false;
    run.step_limit = run.given_steps = step_limit, run.tick_limit = tick_limit;
    run.circumstances = run.noted = run.stub_called_at = usage.provided = 0;
    if (!_setjmp(way_out))
        make_calls(most_calls);
    tidy_stack((uintptr_t)__builtin_frame_address(0));
    finish_recording();
    note_ending();
}
