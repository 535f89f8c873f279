/* Read the search's values, which arrive in version 2 of Python's `marshal` format. */

enum { TUPLE = '(', SMALL = 'i', LARGE = 'l', DOUBLE = 'g', BYTES = 's', YES = 'T', NO = 'F' };
enum { DIGIT_BITS = 15 };

/* The next value to be read. */
static const u8 *cursor;

static const u8 *after_value(const u8 *at)
{
    for (u64 left = 1; left; left--) {
        u8 tag = *at++;
        if (tag == TUPLE) {
            left += take32(&at);
        } else if (tag == BYTES || tag == LARGE) {
            int32_t count = take32(&at);
            at += tag == BYTES ? count : 2 * abs(count);
        } else {
            at += tag == SMALL ? 4 : tag == DOUBLE ? 8 : 0;
        }
    }
    return at;
}

/* Enter a tuple or a string of bytes, and return its length. */
static inline u32 take_length(void)
{
    cursor++;
    return take32(&cursor);
}

/* Return the low 64 bits of an integer, or 0 for a value that is not one. */
static inline u64 take_integer(void)
{
    u8 tag = *cursor;
    if (tag == SMALL)
        return (int32_t)take_length();
    if (tag != LARGE) {
        cursor = after_value(cursor);
        return tag == YES;
    }
    int32_t digits = take_length();
    u64 value = 0;
    for (int i = 0; i < abs(digits); i++, cursor += 2)
        if (i * DIGIT_BITS < 64)
            value |= (u64)(cursor[0] | cursor[1] << 8) << i * DIGIT_BITS;
    return digits < 0 ? -value : value;
}

static inline double take_real(void)
{
    if (*cursor != DOUBLE)
        return (i64)take_integer();
    cursor++;
    union { u64 bits; double real; } value = {take64(&cursor)};
    return value.real;
}

/* Read a path, and return the node of `tree` that it leads to. */
static const u8 *take_path(const u8 *tree)
{
    for (u32 depth = take_length(); depth; depth--) {
        tree += 1 + sizeof(u32); /* into the tuple */
        for (u64 before = take_integer(); before; before--)
            tree = after_value(tree);
    }
    return tree;
}

static void put_integer(struct buffer *out, u64 bits, bool is_signed)
{
    bool negative = is_signed && (i64)bits < 0, small = negative ? (i64)bits >= INT32_MIN : bits <= INT32_MAX;
    u64 size = negative ? -bits : bits;
    int digits = small ? 0 : (63 - __builtin_clzll(size)) / DIGIT_BITS + 1;
    *(u8 *)extend(out, 1) = small ? SMALL : LARGE;
    put32(out, small ? bits : (u32)(negative ? -digits : digits));
    for (int i = 0; i < digits; i++, size >>= DIGIT_BITS)
        __builtin_memcpy(extend(out, 2), &(uint16_t){size % (1 << DIGIT_BITS)}, 2);
}
