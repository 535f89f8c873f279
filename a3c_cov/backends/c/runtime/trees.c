/* Tests as trees: the search's types, a test's nodes, and fresh values. `fuzz_wire.py` sends the types. */

enum { MAX_NODES = 2048, MAX_DRAWN_DEPTH = 14, HEAD = 1 + sizeof(u32) };

struct type {
    enum node_kind kind;
    bool is_signed;
    u64 low, span; /* of a whole number, or of a length */
    u32 part_count, sample_count, total_weight;
    struct { u32 type, weight; } *parts;
    const u8 **samples;
};

/* The first is that of a test. */
static struct type *types;

struct node {
    const struct type *type;
    u32 start, end, call;
};

/* A test's nodes, each before those inside it. */
struct tree {
    u32 count, calls;
    struct node nodes[MAX_NODES];
};

static struct {
    u64 seed, draws;
} generator;

/* One round of `mix` would leave successive draws nearly in step. */
static inline u64 any_bits(void)
{
    return mix(mix(generator.draws++, generator.seed), 0);
}

static inline u32 randbelow(u32 bound)
{
    return (any_bits() >> 32) * bound >> 32;
}

/* Return a number of any magnitude up to `width` bits. */
static inline u64 any_size(u32 width)
{
    return any_bits() >> (63 - randbelow(width));
}

static u32 take_list(const u8 **items, u32 room)
{
    u32 count = take_length();
    for (u32 i = 0; i < count; i++, cursor = after_value(cursor))
        if (i < room)
            items[i] = cursor;
    return MIN(count, room);
}

/* Read the types, unless the list is empty because this process has them already. */
static void take_types(void)
{
    const u8 *end = after_value(cursor);
    if (end - cursor > HEAD) {
        cursor = plain_copy(__real_calloc(1, end - cursor), cursor, end - cursor);
        u32 count = take_length();
        types = __real_calloc(count, sizeof *types);
        for (struct type *type = types; type < types + count; type++) {
            take_length();
            type->kind = take_integer(), type->is_signed = take_integer();
            type->low = take_integer(), type->span = take_integer();
            type->part_count = take_length() / 2;
            type->parts = __real_calloc(type->part_count + 1, sizeof *type->parts);
            for (u32 i = 0; i < type->part_count; i++) {
                type->parts[i].type = take_integer();
                type->total_weight += type->parts[i].weight = take_integer();
            }
            type->samples = __real_calloc(take32(&(const u8 *){cursor + 1}) + 1, sizeof *type->samples);
            type->sample_count = take_list(type->samples, UINT32_MAX);
        }
    }
    cursor = end;
}

static inline const struct type *part_of(const struct type *type, u32 index)
{
    return &types[type->parts[index].type];
}

static void add_nodes(struct tree *tree, const u8 *start, const struct type *type)
{
    if (tree->count == MAX_NODES || (type->kind == FIELDS && !type->part_count)) {
        cursor = after_value(cursor);
        return;
    }
    struct node *node = &tree->nodes[tree->count++];
    *node = (struct node){type, cursor - start, 0, tree->calls};
    if (type->kind < FIELDS) {
        cursor = after_value(cursor);
    } else if (type->kind == ALTERNATIVES) {
        take_length();
        add_nodes(tree, start, part_of(type, take_integer()));
    } else {
        for (u32 count = take_length(), i = 0; i < count; i++, tree->calls += type == types)
            add_nodes(tree, start, part_of(type, type->kind == FIELDS ? i : 0));
    }
    node->end = cursor - start;
}

static void parse(struct tree *tree, const u8 *test)
{
    tree->count = tree->calls = 0, cursor = test;
    add_nodes(tree, test, types);
}

/* Return the length of a string or a sequence. */
static inline u32 length_at(const u8 *value)
{
    return take32(&(const u8 *){value + 1});
}

/* Return where an item of a sequence starts. */
static u32 item_start(const u8 *test, const struct node *sequence, u32 index)
{
    const u8 *at = test + sequence->start + HEAD;
    while (index--)
        at = after_value(at);
    return at - test;
}

/* Replace the bytes from `start` to `end`, if there is room. */
static bool replace_bytes(struct encoded *test, u32 start, u32 end, const void *bytes, u32 size)
{
    if (test->length - (end - start) + size > sizeof test->bytes)
        return false;
    plain_copy(test->bytes + start + size, test->bytes + end, test->length - end);
    plain_copy(test->bytes + start, bytes, size);
    test->length += size - (end - start);
    return true;
}

/* The same inside a string or a sequence, whose length changes by `more`, if its type allows. */
static bool splice_items(struct encoded *test, const struct node *node, u32 start, u32 end,
                         const void *bytes, u32 size, int more)
{
    u32 length = length_at(test->bytes + node->start) + more;
    if (length - node->type->low > node->type->span || !replace_bytes(test, start, end, bytes, size))
        return false;
    __builtin_memcpy(test->bytes + node->start + 1, &length, sizeof length);
    return true;
}

static inline void copy_test(struct encoded *to, const struct encoded *from)
{
    plain_copy(to, from, sizeof from->length + from->length);
}

static void put_head(struct buffer *out, u8 tag, u32 length)
{
    *(u8 *)extend(out, 1) = tag;
    put32(out, length);
}

static void put_real(struct buffer *out, double value)
{
    *(u8 *)extend(out, 1) = DOUBLE;
    put(out, &value, sizeof value);
}

/* Write the number of a type that is `value`, or else one that `value` wraps around to. */
static void put_whole(struct buffer *out, const struct type *type, u64 value)
{
    u64 offset = value - type->low;
    value = type->low + (offset > type->span ? offset % (type->span + 1) : offset);
    if (type->kind == TRUE_OR_FALSE)
        *(u8 *)extend(out, 1) = value ? YES : NO;
    else
        put_integer(out, value, type->is_signed);
}

static u32 any_member(const struct type *type, bool by_weight)
{
    u32 member = 0;
    if (!by_weight && type->parts[member = randbelow(type->part_count)].weight)
        return member;
    u32 ticket = randbelow(type->total_weight);
    for (member = 0; member + 1 < type->part_count && ticket >= type->parts[member].weight; member++)
        ticket -= type->parts[member].weight;
    return member;
}

static bool put_drawn(struct buffer *out, const struct type *, bool is_simplest, u32 depth);

static bool put_member(struct buffer *out, const struct type *type, u32 member, bool is_simplest, u32 depth)
{
    put_head(out, TUPLE, 2);
    put_integer(out, member, false);
    return put_drawn(out, part_of(type, member), is_simplest, depth + 1);
}

/* Write a small value of a type, and tell whether one was found. Mutations make it larger. */
static bool put_drawn(struct buffer *out, const struct type *type, bool is_simplest, u32 depth)
{
    if (depth > MAX_DRAWN_DEPTH || out->length > MAX_FUZZED_BYTES)
        return false;
    if (!is_simplest && type->sample_count && !randbelow(3)) {
        const u8 *sample = type->samples[randbelow(type->sample_count)];
        put(out, sample, after_value(sample) - sample);
        return true;
    }
    u64 small = is_simplest ? 0 : any_size(4);
    u32 length = type->kind == FIELDS ? type->part_count : type->low + MIN(type->span, small % 4);
    switch (type->kind) {
    case WHOLE: case TRUE_OR_FALSE:
        put_whole(out, type, small - type->low > type->span ? type->low + small : small);
        return true;
    case REFERENCE:
        put_integer(out, small == 1, false);
        return true;
    case SINGLE: case REAL_NUMBER:
        put_real(out, small);
        return true;
    case BUFFER: case STRING:
        put_head(out, BYTES, length);
        plain_fill(extend(out, length), 'a' + small % 3, length);
        return true;
    case ALTERNATIVES:
        return put_member(out, type, is_simplest ? 0 : any_member(type, true), is_simplest, depth);
    default:
        put_head(out, TUPLE, length);
        for (u32 i = 0; i < length; i++)
            if (!put_drawn(out, part_of(type, type->kind == FIELDS ? i : 0), is_simplest, depth + 1))
                return false;
        return true;
    }
}
