/* Random mutations of a test, each of which keeps every node within its type. */

enum { MAX_PIECE = 256, MAX_HINTS = 64, SMALL_WIDTH = 10 };

/* A comparison that the test being mutated left one-sided. */
struct hint {
    enum operand_form form;
    i64 left, right;
    struct texts texts;
    u32 call;
};

static struct {
    u32 number_count, word_count, function_count, hint_count;
    const u8 *numbers[256], *words[256], *functions[1024];
    struct hint hints[MAX_HINTS];
    bool is_aimed; /* the first hint is that of the goal which is wanted */
} plan;

static struct tree tree, other_tree;
static struct buffer drawn;

static inline u32 width_of(u64 span)
{
    return 64 - __builtin_clzll(span | 1);
}

/* Read the literals, the functions whose calls may be added, and the seed. */
static void take_plan(void)
{
    plan.number_count = take_list(plan.numbers, COUNT(plan.numbers));
    plan.word_count = take_list(plan.words, COUNT(plan.words));
    plan.function_count = take_list(plan.functions, COUNT(plan.functions));
    generator.seed = take_integer(), generator.draws = 0;
}

static bool add_hint(u32 index, u32 place)
{
    const struct site *site = &sites[index];
    if (site->serial != run.serial || !has_distance(site) || site->form == NO_OPERANDS || place >= MAX_HINTS)
        return false;
    struct hint *hint = &plan.hints[place];
    hint->form = site->form, hint->left = site->left, hint->right = site->right;
    hint->call = MAX(site->calls[0], site->calls[1]) - reached.first_call;
    if (site->form > NO_OPERANDS)
        hint->texts = *site->texts;
    return true;
}

/* Note the last run's comparisons: all that lead to open goals, and some of the others. */
static void take_hints(u32 goal)
{
    u32 count = plan.is_aimed = goal / 2 < site_count && add_hint(goal / 2, 0);
    for (u32 i = reached.site_count; i-- > 0;)
        if (is_open(missed_goal(reached.sites[i])) || !randbelow(reached.site_count - i < 12 ? 1 : 4))
            count += add_hint(reached.sites[i], count);
    plan.hint_count = count;
}

/* Return a number from the code, or one that the last run compared something with. */
static u64 known_number(void)
{
    if (reached.site_count && randbelow(2)) {
        const struct site *site = &sites[reached.sites[randbelow(reached.site_count)]];
        if (site->form <= UNSIGNED && has_distance(site))
            return randbelow(4) ? site->right : site->left;
    }
    if (!plan.number_count)
        return randbelow(256);
    cursor = plan.numbers[randbelow(plan.number_count)];
    return take_integer();
}

static u64 changed_bits(u64 value, u32 width)
{
    switch (randbelow(8)) {
    case 0: return value ^ (u64)1 << randbelow(width);
    case 1: return value ^ (u64)randbelow(256) << randbelow(width);
    case 2: return value + any_size(width);
    case 3: return value - any_size(width);
    case 4: return known_number() + (randbelow(2) ? 0 : randbelow(5) - (u64)2);
    case 5: return any_size(width);
    case 6: return -any_size(width);
    default: return value + randbelow(33) - 16;
    }
}

static double changed_real(enum node_kind kind, double value)
{
    union { double real; u64 bits; } wide = {value};
    union { float real; u32 bits; } narrow = {value};
    u32 roll = randbelow(8), mantissa = kind == SINGLE ? 23 : 52, place = randbelow(mantissa + 1);
    u64 bits = kind == SINGLE ? narrow.bits : wide.bits;
    if (roll < 3) {
        if (roll == 0 && plan.number_count)
            cursor = plan.numbers[randbelow(plan.number_count)], value = take_real();
        double amount = (randbelow(2049) - 1024.0) / (1 << randbelow(16));
        value = roll == 1 ? value * amount : roll == 2 || randbelow(2) ? value + amount : value;
        return kind == SINGLE ? (float)value : value;
    }
    if (roll == 3)
        bits = bits >> place << place;
    else if (roll == 4)
        bits += (any_size(10) * (randbelow(2) ? 1 : -1)) << mantissa;
    else if (kind == SINGLE)
        bits = changed_bits(bits, 32);
    else /* code that takes a double apart does so by words */
        place = 32 * randbelow(2), bits ^= (u64)(u32)(bits >> place ^ changed_bits((u32)(bits >> place), 32)) << place;
    narrow.bits = wide.bits = bits;
    return kind == SINGLE ? narrow.real : wide.real;
}

/* Fill `piece` with something that may belong in `text`, and return its length. */
static u32 make_piece(u8 *piece, const u8 *text, u32 length)
{
    u32 roll = randbelow(16), size = 1;
    if (roll < 3 && plan.word_count) {
        cursor = plan.words[randbelow(plan.word_count)];
        size = take_length(), size = MIN(size, MAX_PIECE);
        plain_copy(piece, cursor, size);
    } else if (roll < 5 && length) {
        u32 start = randbelow(length);
        size = 1 + any_size(5), size = MIN(size, length - start);
        plain_copy(piece, text + start, size);
    } else if (roll < 6) {
        u64 number = known_number();
        size = 2 << randbelow(3);
        number = randbelow(2) ? number : __builtin_bswap64(number) >> (64 - 8 * size);
        __builtin_memcpy(piece, &number, 8);
    } else {
        *piece = roll < 11 ? known_number() : roll < 12 ? '0' + randbelow(10) : roll < 14 ? ' ' + randbelow(95) : randbelow(256);
        if (!randbelow(16))
            plain_fill(piece, *piece, size = 1 + any_size(6));
    }
    return size;
}

/* Return a node whose kind is from `first` to `last`, most often one of the given call. */
static const struct node *any_node(const struct tree *from, enum node_kind first, enum node_kind last, u32 call)
{
    static const struct node *tickets[4 * MAX_NODES];
    u32 count = 0;
    for (const struct node *node = from->nodes + 1; node < from->nodes + from->count; node++) {
        const struct type *type = node->type;
        if (type->kind < first || type->kind > last || type == part_of(types, 0)
            || (type->kind <= REFERENCE && !type->span))
            continue;
        for (int left = (node->call == call ? 2 : 1) * (type->span > 16 || type->kind >= SINGLE ? 2 : 1); left; left--)
            tickets[count++] = node;
    }
    return count ? tickets[randbelow(count)] : NULL;
}

static bool replace_with_drawn(struct encoded *test, const struct node *node)
{
    bool is_same = drawn.length == node->end - node->start;
    for (u32 i = 0; is_same && i < drawn.length; i++)
        is_same = drawn.bytes[i] == test->bytes[node->start + i];
    return !is_same && replace_bytes(test, node->start, node->end, drawn.bytes, drawn.length);
}

static bool edit_string(struct encoded *test, const struct node *node, u32 place, u32 removed,
                        const u8 *piece, u32 added)
{
    u32 length = length_at(test->bytes + node->start), start = node->start + HEAD + place;
    removed = MIN(node->type->span ? removed : added, length - place);
    for (u32 i = 0; node->type->kind == STRING && i < added; i++)
        if (!piece[i])
            return false;
    return added + removed && splice_items(test, node, start, start + removed, piece, added, added - removed);
}

/* Return a test of the corpus, with its nodes in `other_tree`. */
static const u8 *other_test(const struct encoded *test)
{
    const u8 *other = corpus->count ? corpus->parents[randbelow(corpus->count)].bytes : test->bytes;
    parse(&other_tree, other);
    return other;
}

/* Insert, overwrite or delete some bytes. A parser has most to gain at the end. */
static bool change_string(struct encoded *test, const struct node *node)
{
    u8 piece[MAX_PIECE];
    const u8 *text = test->bytes + node->start + HEAD;
    u32 length = length_at(text - HEAD), roll = randbelow(10), added = 0;
    u32 place = roll < 3 ? length : randbelow(3) ? randbelow(length + 1) : length - randbelow(MIN(length, 3) + 1);
    if (roll == 2 || roll == 9) {
        const u8 *other = other_test(test);
        const struct node *source = any_node(&other_tree, BUFFER, STRING, other_tree.calls - 1);
        u32 size = source ? length_at(other + source->start) : 0, from = randbelow(2) * randbelow(size);
        added = randbelow(2) ? size - from : 1 + randbelow(size - from), added = MIN(MIN(added, size), MAX_PIECE);
        plain_copy(piece, source ? other + source->start + HEAD + from : text, added);
    } else if (roll < 8) {
        added = make_piece(piece, text, length);
    }
    u32 removed = roll < 5 ? 0 : roll == 8 ? 1 + any_size(4) : roll == 9 ? randbelow(2) * length : added;
    return edit_string(test, node, place, removed, piece, added);
}

static bool change_number(struct encoded *test, const struct node *node)
{
    const struct type *type = node->type;
    u32 width = randbelow(plan.is_aimed ? 2 : 8) ? SMALL_WIDTH : 64;
    cursor = test->bytes + node->start;
    if (type->kind >= SINGLE)
        put_real(&drawn, changed_real(type->kind, take_real()));
    else if (type->span <= 16)
        put_whole(&drawn, type, type->low + randbelow(type->span + 1));
    else /* a large number is often a size, and slow */
        put_whole(&drawn, type, changed_bits(take_integer(), MIN(width_of(type->span), width)));
    return replace_with_drawn(test, node);
}

/* Add, repeat or drop an item of a sequence. */
static bool change_items(struct encoded *test, const struct node *node)
{
    u32 length = length_at(test->bytes + node->start), roll = length ? randbelow(3) : 0;
    u32 start = item_start(test->bytes, node, randbelow(length + !roll));
    u32 end = roll ? (u32)(after_value(test->bytes + start) - test->bytes) : start;
    if (roll == 1)
        return splice_items(test, node, start, end, "", 0, -1);
    put(&drawn, test->bytes + start, end - start);
    return (roll || put_drawn(&drawn, part_of(node->type, 0), false, 0))
           && splice_items(test, node, end, end, drawn.bytes, drawn.length, 1);
}

/* Take a node from another test, draw it again, or change its number of items. */
static bool change_structure(struct encoded *test, const struct node *node)
{
    if (!randbelow(4)) {
        const u8 *other = other_test(test);
        for (u32 i = 0, first = randbelow(other_tree.count); i < other_tree.count; i++) {
            const struct node *source = &other_tree.nodes[(first + i) % other_tree.count];
            if (source->type == node->type) {
                put(&drawn, other + source->start, source->end - source->start);
                return replace_with_drawn(test, node);
            }
        }
    }
    if (node->type->kind == SEQUENCE)
        return change_items(test, node);
    if (node->type->kind == FIELDS)
        return !randbelow(3) && put_drawn(&drawn, node->type, false, 0) && replace_with_drawn(test, node);
    return put_member(&drawn, node->type, any_member(node->type, randbelow(2)), false, 0)
           && replace_with_drawn(test, node);
}

static bool may_be_added(const u8 *call)
{
    cursor = call + HEAD;
    u32 function = take_integer();
    for (u32 i = 0; i < plan.function_count; i++)
        if (cursor = plan.functions[i], take_integer() == function)
            return true;
    return false;
}

/* Drop a call, or add one: a fresh one, or one of this test or of another. */
static bool change_calls(struct encoded *test)
{
    const struct node *root = tree.nodes;
    u32 roll = randbelow(8), calls = tree.calls;
    u32 start = item_start(test->bytes, root, roll && randbelow(2) ? calls : randbelow(calls));
    if (!roll)
        return splice_items(test, root, start, after_value(test->bytes + start) - test->bytes, "", 0, -1);
    if (roll < 4) {
        cursor = plan.functions[randbelow(plan.function_count)];
        if (!put_member(&drawn, part_of(types, 0), take_integer(), false, 0))
            return false;
    } else {
        const u8 *from = roll < 6 ? test->bytes : other_test(test);
        u32 count = length_at(from);
        const u8 *call = from + item_start(from, root, randbelow(2) ? count - 1 : randbelow(count));
        if (!may_be_added(call))
            return false;
        put(&drawn, call, after_value(call) - call);
    }
    return splice_items(test, root, start, start, drawn.bytes, drawn.length, 1);
}

/* Put `wanted` where a string has `seen`, most often at the last such place, or else at its end. */
static bool substitute(struct encoded *test, const struct node *node, const u8 *seen, u32 seen_size,
                       const u8 *wanted, u32 wanted_size)
{
    const u8 *text = test->bytes + node->start + HEAD;
    u32 length = length_at(text - HEAD), place = length;
    for (u32 end = length, same; seen_size && end >= seen_size; end--) {
        for (same = 0; same < seen_size && (text[end - seen_size + same] | 32) == (seen[same] | 32);)
            same++;
        if (same == seen_size && (place = end - seen_size, randbelow(2)))
            break;
    }
    return edit_string(test, node, place, randbelow(4) ? seen_size : 0, wanted, wanted_size);
}

/* Give a comparison what it wanted, in an input that its other operand may have come from. */
static bool follow_hint(struct encoded *test, const struct hint *hint)
{
    const struct node *node = any_node(&tree, BUFFER, STRING, hint->call);
    const struct texts *texts = &hint->texts;
    if (hint->form == TEXTS)
        return node && substitute(test, node, texts->bytes[0], texts->lengths[0], texts->bytes[1], texts->lengths[1]);
    if (hint->form == BYTE_IN_TEXT) {
        u32 side = randbelow(2);
        return node && texts->lengths[side]
               && substitute(test, node, texts->bytes[!side], randbelow(2) * MIN(texts->lengths[!side], 1),
                             texts->bytes[side] + randbelow(texts->lengths[side]), 1);
    }
    bool is_swapped = !randbelow(5);
    union real seen = {.bits = is_swapped ? hint->right : hint->left};
    union real wanted = {.bits = is_swapped ? hint->left : hint->right};
    wanted.bits = (u64)wanted.bits + (randbelow(3) ? 0 : randbelow(2) ? 1 : -1);
    u64 gap = (u64)wanted.bits - seen.bits;
    if (node && hint->form != REAL && randbelow(4)) {
        u8 piece[MAX_PIECE];
        u32 length = length_at(test->bytes + node->start), size = 1;
        if (gap < MAX_PIECE && !randbelow(6))
            return edit_string(test, node, length, 0, plain_fill(piece, 'a', gap), gap);
        while (size < 8 && (wanted.bits >= 1ll << 8 * size || wanted.bits < -(1ll << (8 * size - 1))))
            size *= 2;
        if (size > 1 && randbelow(2))
            seen.bits = __builtin_bswap64(seen.bits) >> (64 - 8 * size),
            wanted.bits = __builtin_bswap64(wanted.bits) >> (64 - 8 * size);
        if (size == 1 || node->type->kind == BUFFER)
            return substitute(test, node, (const u8 *)&seen, size, (const u8 *)&wanted, size);
    }
    for (u32 tries = 4; tries-- && (node = any_node(&tree, WHOLE, REAL_NUMBER, hint->call));) {
        cursor = test->bytes + node->start;
        if (node->type->kind >= SINGLE) {
            double value = take_real(), step = hint->form == REAL ? wanted.value - seen.value : (i64)gap;
            step *= randbelow(2) ? 1 : 1 + 1.0 / (1ull << randbelow(40)); /* rounding may leave it short */
            value = value == seen.value && randbelow(2) ? wanted.value : value + (randbelow(3) ? step : -step);
            put_real(&drawn, node->type->kind == SINGLE ? (float)value : value);
            return replace_with_drawn(test, node);
        }
        u64 value = take_integer();
        if (hint->form != REAL && (value == (u64)seen.bits || !tries)) {
            put_whole(&drawn, node->type, randbelow(4) ? value + gap : value - gap);
            return replace_with_drawn(test, node);
        }
    }
    return false;
}

/* Make one mutation, and tell whether it changed the test. */
static bool mutate(struct encoded *test)
{
    const struct node *node;
    u32 roll = randbelow(100), last = tree.calls - 1;
    drawn.length = 0;
    if (roll < 22)
        return plan.hint_count
               && follow_hint(test, &plan.hints[plan.is_aimed && randbelow(2) ? 0 : randbelow(plan.hint_count)]);
    if (roll < 55)
        return (node = any_node(&tree, BUFFER, STRING, last)) && change_string(test, node);
    if (roll < 74)
        return (node = any_node(&tree, WHOLE, REAL_NUMBER, last)) && change_number(test, node);
    if (roll < 90)
        return (node = any_node(&tree, FIELDS, SEQUENCE, last)) && change_structure(test, node);
    return plan.function_count && change_calls(test);
}

/* Stack a few mutations, and tell whether any was possible. */
static bool havoc(struct encoded *test)
{
    u32 wanted = 1 + randbelow(1 << randbelow(3)), made = 0;
    parse(&tree, test->bytes);
    for (u32 tries = 24; made < wanted && tries; tries--)
        if (mutate(test) && ++made < wanted)
            parse(&tree, test->bytes);
    return made;
}
