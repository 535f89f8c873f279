/* One small function for each form of input. Every branch can be reached. */
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct point { int x, y; };
struct box { struct point low, high; };

int nested(struct box box)
{
    return box.high.x - box.low.x == 17 && box.high.y < box.low.y;
}

struct __attribute__((packed)) header { uint8_t kind; uint32_t length; uint16_t check; };

int packed(const struct header *header)
{
    return header->kind == 7 && header->length == 0x12345678 && header->check > 60000;
}

struct value {
    enum { WHOLE, REAL, NAME } tag;
    union { long whole; double real; const char *name; };
};

int tagged(const struct value *value)
{
    switch (value->tag) {
    case WHOLE: return value->whole == -5 ? 1 : 2;
    case REAL: return value->real > 2.5 ? 3 : 4;
    default: return 0;
    }
}

union word { uint32_t all; uint8_t bytes[4]; };

int overlaid(union word word)
{
    return word.bytes[3] == 0x80 && (word.all & 0xff) == 9;
}

struct flags { unsigned ready : 1; int level : 4; unsigned : 3; unsigned : 0; unsigned code : 9; };

int bit_fields(struct flags flags)
{
    return flags.ready && flags.level == -7 && flags.code == 300;
}

struct message { uint16_t length; uint8_t body[]; };

int flexible(const struct message *message)
{
    int sum = 0;
    for (int i = 0; i < message->length; i++)
        sum += message->body[i];
    return message->length == 3 && sum == 300;
}

int grid(int cells[3][3])
{
    return cells[0][0] == 4 && cells[2][1] == cells[1][2] + 100;
}

int rows(const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (i > 0 && strcmp(names[i], "--help") == 0)
            return 1;
    return 0;
}

struct node { int key; struct node *next; };

int third_is(const struct node *list, int key)
{
    for (int position = 0; list; list = list->next, position++)
        if (position == 2 && list->key == key + 1)
            return 1;
    return 0;
}

int by_cast(const void *raw)
{
    const struct point *point = raw;
    return point->x == 1234 ? 1 : 0;
}

int stream(FILE *file)
{
    char line[32];
    if (!fgets(line, sizeof line, file))
        return -1;
    return strncmp(line, "BEGIN", 5) == 0 ? 1 : 0;
}

int total(int count, ...)
{
    va_list arguments;
    long sum = 0;
    va_start(arguments, count);
    while (count-- > 0)
        sum += va_arg(arguments, int);
    va_end(arguments);
    return sum == 777 ? 1 : 0;
}

int optional(int *result)
{
    if (result == NULL)
        return -1;
    *result = 3;
    return 0;
}

int aliased(int *to, const int *from)
{
    if (to == from)
        return 0;
    *to = *from;
    return 1;
}

int ranged(const char *text, const char *end)
{
    while (text < end)
        if (*text++ == ';')
            return end - text == 2 ? 2 : 1;
    return 0;
}

struct vector { int *items; size_t length, capacity; };

bool append(struct vector *vector, int item)
{
    if (vector->length == vector->capacity)
        return false;
    if (vector->length > 0 && vector->items[vector->length - 1] == item)
        return true;
    vector->items[vector->length++] = item;
    return true;
}

typedef struct lock lock;
struct lock { int *turns, count; };

lock *lock_new(void)
{
    lock *made = malloc(sizeof *made);
    if (!made)
        return NULL;
    made->count = 0;
    if (!(made->turns = calloc(3, sizeof *made->turns))) {
        free(made);
        return NULL;
    }
    return made;
}

bool lock_turn(lock *lock, int number)
{
    if (lock->count == 3)
        return lock->turns[0] == 31 && lock->turns[2] == 4;
    lock->turns[lock->count++] = number;
    return false;
}

void lock_free(lock *lock)
{
    free(lock->turns);
    free(lock);
}

int threshold = 10;
static int alarms;

void watch(int reading)
{
    if (threshold > 500 && reading > threshold)
        alarms++;
}

int every_fifth(void)
{
    static int calls;
    return ++calls % 5 == 0 ? 1 : 0;
}

int sensor_read(int channel, uint16_t *reading);
extern volatile uint32_t status_register;

int overheated(void)
{
    uint16_t reading;
    if (!(status_register & 0x40) || sensor_read(2, &reading) != 0)
        return -1;
    return reading == 950 ? 1 : 0;
}

int retry(int (*attempt)(int), int most)
{
    for (int tries = 0; tries < most && tries < 4; tries++)
        if (attempt(tries) == 42)
            return tries == 2 ? 100 : tries;
    return -1;
}

int high_word(double x)
{
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return (uint32_t)(bits >> 32) == 0x40091eb8 ? 1 : 0;
}

static const unsigned char classes[256] = {['#'] = 2, ['~'] = 5};

int looked_up(const char *text)
{
    if (classes[(unsigned char)text[0]] != 5)
        return 0;
    return strchr("xyz", text[1]) && memcmp(text + 1, "y", 1) == 0;
}

int old_style(a, name)
    int a;
    char *name;
{
    return a == 99 && name[0] == 'k';
}

#define BETWEEN(x, low, high) ((x) >= (low) && (x) <= (high))

int gnu(int x, int y)
{
    __typeof__(x) larger = ({ int held = x; held > y ? held : y; });
    switch (larger) {
    case 10 ... 19: return 1;
    }
    return BETWEEN(x, 300, 301) ? 2 : y ?: 3;
}

int main(int argc, char **argv)
{
    return argc == 2 && strcmp(argv[1], "-v") == 0;
}
