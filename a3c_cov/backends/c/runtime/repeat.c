/* Find out whether a run rests on unset memory or on addresses, by repeating it with others. */

/* Layouts to try: in passing, and before a test is relied on. */
enum { FEW_LAYOUTS = 8, ALL_LAYOUTS = 2 * SWEPT_LAYOUTS, STEPS_FOR_LAYOUTS = 20000000 };
enum { MAX_COMPARED_BYTES = 1 << 16 };

/* The test that is being checked. */
static struct {
    const u8 *values;
    u32 calls;
    int tick_limit;
    u64 step_limit, steps, spent;
    bool uses_addresses;
    bool memory_varies; /* with the layout, in a way that two runs might not show */
} checked;

/* What a run leaves for a test to check, and in how many layouts each part of it was different. */
struct comparison {
    struct buffer usual, changes;
};

static u64 signature(void)
{
    if (run.status == RETURNED)
        return trail.digest;
    return mix_bytes(trail.digest, run.detail, strlen(run.detail));
}

/* A repeat that takes far longer than the first run has shown enough. */
static u64 repeat(struct variation how)
{
    bool usual = !how.fill && !how.layout;
    variation = how;
    run_test(checked.values, checked.calls,
             usual ? checked.step_limit : MIN(checked.step_limit, 4 * checked.steps + 10000),
             2 * checked.tick_limit);
    variation = (struct variation){0};
    checked.spent += run.steps;
    return signature();
}

/* Go back to the usual run, unless the last one has spoiled this process. */
static void restore_run(void)
{
    if (!run.tainted)
        repeat((struct variation){0});
}

static void replace_outcome(uintptr_t pc, const char *kind, const char *detail)
{
    run.status = RETURNED;
    note_fault(UNDEFINED, pc, kind, "%s", detail);
}

/* Another fill has made a difference. That proves nothing if equal runs differ too. */
static void blame_unset_memory(enum fill fill, u64 expected)
{
    int site = run.last_site;
    u32 calls = run.calls;
    uintptr_t pc = 0;
    if (!run.tainted) {
        if (repeat((struct variation){.log = WRITE_LOG}) != expected)
            return;
        site = run.last_site, pc = run.pc, calls = run.calls;
        repeat((struct variation){fill, .log = COMPARE_LOG});
        if (trail.differs)
            site = trail.site, pc = trail.pc, calls = trail.calls;
        checked.calls = calls; /* like any other fault, this one ends the test */
        restore_run();
    }
    replace_outcome(pc, "unset", "read of unset memory (an uninitialised value)");
    run.last_site = site, run.synthetic |= trail.lent;
}

static void put_memory(struct buffer *out, const u8 *start, u64 size)
{
    for (u64 at = 0; at < MIN(size, MAX_COMPARED_BYTES); at += 8) {
        u64 word = 0;
        plain_copy(&word, start + at, MIN(size - at, 8));
        word = portable(word);
        put64(out, (u32)word), put64(out, word >> 32);
    }
}

/* Called with the result of each of a test's calls, if that is a struct or a union. */
void __a3c_returned_record(const volatile void *start, unsigned long size)
{
    keep_words(start, size);
    if (variation.detailed)
        put_memory(&trail.outputs, (const u8 *)start, size);
}

/* List the variables, the heap, and the numbers that were passed to code outside the file. */
static void put_effects(struct buffer *out)
{
    for (const struct region *region = statics; region < statics + static_count; region++)
        put_memory(out, region->start, region->size);
    for (const struct block *block = heap.blocks; block < heap.blocks + heap.count; block++)
        if (!block->freed && block->origin != FRAME)
            put_memory(out, block->start, block->size);
    put(out, trail.outputs.bytes, trail.outputs.length);
}

static void put_results(struct buffer *out)
{
    put(out, test.results, run.calls * sizeof *test.results);
}

/* Take the current run as the usual one, or count what it has changed. */
static void compare(struct comparison *parts, void (*list)(struct buffer *), bool is_usual)
{
    static struct buffer now;
    struct buffer *into = is_usual ? &parts->usual : &now;
    into->length = 0;
    list(into);
    if (is_usual) {
        parts->changes.length = 0;
        plain_fill(extend(&parts->changes, into->length / 8), 0, into->length / 8);
        return;
    }
    const u64 *before = (const void *)parts->usual.bytes, *after = (const void *)now.bytes;
    for (size_t i = 0; i < parts->changes.length; i++)
        parts->changes.bytes[i] += i >= now.length / 8 || before[i] != after[i];
}

/* A value that changes with every layout is never checked, since no two builds agree on it. One
   that only sometimes changes, such as an address modulo 8, could be checked by mistake. */
static bool sometimes_changes(const struct comparison *parts, u32 layouts)
{
    for (size_t i = 0; i < parts->changes.length; i++)
        if (parts->changes.bytes[i] && parts->changes.bytes[i] < layouts)
            return true;
    return false;
}

static void put_goals(struct buffer *out)
{
    for (u32 i = 0; i < reached.site_count; i++)
        for (int outcome = 0; outcome < 2; outcome++)
            if (sites[reached.sites[i]].hits[outcome])
                put32(out, 2 * reached.sites[i] + outcome);
}

static bool takes_all(const struct buffer *goals)
{
    for (const u8 *next = goals->bytes; next < goals->bytes + goals->length;) {
        u32 goal = take32(&next);
        if (sites[goal / 2].serial != run.serial || !sites[goal / 2].hits[goal & 1])
            return false;
    }
    return true;
}

/* Tell whether a clean run ends as cleanly, takes its goals and has its results in every layout.
   Reversing the order of objects may change its goals, as it does those of `memmove`. */
static bool holds_in_layouts(u32 layouts)
{
    static struct comparison results, effects;
    static struct buffer goals;
    repeat((struct variation){.detailed = true});
    u64 path = trail.path, equalities = trail.equalities;
    enum status status = run.status;
    goals.length = 0;
    put_goals(&goals);
    compare(&results, put_results, true);
    compare(&effects, put_effects, true);
    heap.inputs_from_malloc = any_input_needs_malloc();
    u32 layout = 1;
    for (; layout <= layouts; layout++) {
        repeat((struct variation){.layout = layout, .detailed = true});
        if (run.status > status || (trail.path == path && trail.equalities != equalities)
            || !(heap.downward || takes_all(&goals)))
            break;
        compare(&results, put_results, false);
        compare(&effects, put_effects, false);
    }
    heap.inputs_from_malloc = false;
    checked.memory_varies = sometimes_changes(&effects, layouts);
    return layout > layouts && !sometimes_changes(&results, layouts);
}

static bool is_clean_in_some_layout(void)
{
    for (u32 layout = 1; layout <= FEW_LAYOUTS && !run.tainted; layout++) {
        repeat((struct variation){.layout = layout});
        if (run.status <= TOLERATED_UB)
            return true;
    }
    return false;
}

/* The addresses are the generator's choice, so what follows from them is no finding. */
static void check_addresses(bool clean, u32 layouts)
{
    layouts = MAX(FEW_LAYOUTS, MIN(layouts, STEPS_FOR_LAYOUTS / (checked.steps + 1)));
    bool rests = clean ? !holds_in_layouts(layouts) : is_clean_in_some_layout();
    restore_run();
    checked.uses_addresses = true;
    if (rests) {
        replace_outcome(0, "address", "what it does depends on the address of an object");
        run.excused = true;
    }
}

/* Check the run that has just ended, and tell whether it still stands. Either way, the state
   afterwards is that of a usual run. The work that it took is left in `checked.spent`. */
static bool confirm_run(const u8 *values, u32 calls, u32 layouts)
{
    checked = (__typeof__(checked)){values, calls, run.tick_limit, run.given_steps, run.steps};
    if (run.tainted || is_generator_fault() || (run.status == UNDEFINED && !strcmp(run.kind, "unset")))
        return true;
    enum status status = run.status;
    u64 expected = signature();
    bool clean = status <= TOLERATED_UB, made_unset = trail.made_unset;
    bool suspect = trail.used_address && status != HANG;
    /* Most runs depend on nothing, so one repeat stands for a fill and for a layout. */
    bool moved = clean && !suspect;
    if (moved)
        suspect = repeat((struct variation){RANDOM_FILL, MOVED_LAYOUT}) != expected;
    for (enum fill fill = INVERTED_FILL; made_unset && fill <= RANDOM_FILL; fill++) {
        if (run.tainted || (fill == RANDOM_FILL && moved && !suspect))
            break;
        if (repeat((struct variation){fill}) != expected) {
            blame_unset_memory(fill, expected);
            return false;
        }
    }
    if (suspect && !run.tainted)
        check_addresses(clean, layouts);
    return run.status == status && !is_generator_fault();
}
