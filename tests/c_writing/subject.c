/* One small function for each thing that a written test must cope with. */
#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define line 7 /* the test header has a parameter of this name */

enum tag { WHOLE, REAL, TEXT };
struct value { enum tag tag; union { int whole; double real; const char *text; } as; };
struct __attribute__((packed)) flags { char mark; int low : 3; unsigned : 0; struct { short x, y; }; };
struct node { struct node *next, *back; };
struct stack { int count, unset; int *items; };

extern int read_sensor(int channel, int reading[1]);
extern void send_bytes(const char *data, size_t length);
extern volatile uint32_t ALARM;
static int history[100];
static unsigned used;
int alarm; /* the C library has a function of this name */
struct view { int *cell; };

static bool is_adult(int age) { return age >= 18; }
int ticket(int age) { static int sold; return ++sold * (is_adult(age) ? 10 : 5); }
double halve(double x) { return x / 2; }
uint64_t bits_of(double x) { uint64_t bits; memcpy(&bits, &x, sizeof bits); return bits; }

struct value make_value(enum tag tag)
{
    struct value value;
    value.tag = tag;
    if (tag == WHOLE)
        value.as.whole = 5;
    else if (tag == REAL)
        value.as.real = 0.1;
    else
        value.as.text = "none";
    return value;
}

void bump(struct flags *flags)
{
    if (flags->low < 0)
        flags->low--;
    else
        flags->y = flags->x;
}

struct node *last_of(struct node *node)
{
    while (node->next)
        node = node->next;
    return node->back;
}

const char *skip_spaces(char *text) { return text + strspn(text, " "); }
void label(char *out, size_t room) { snprintf(out, room, "n=%d", line); }

struct stack *stack_new(void)
{
    struct stack *stack = malloc(sizeof *stack);
    if (!stack)
        return NULL;
    stack->count = 0;
    stack->items = malloc(8 * sizeof *stack->items);
    return stack;
}

void stack_push(struct stack *stack, int item) { stack->items[stack->count++] = item; }
void stack_free(struct stack *stack) { free(stack->items); free(stack); }
char *copy(const char *text) { return strdup(text); }

int poll_sensor(int channel)
{
    int reading;
    if (read_sensor(channel, &reading) != 0) {
        errno = EIO;
        return -1;
    }
    send_bytes("hot!", 3);
    ALARM |= 4;
    return history[used++] = reading;
}

void greet(const char *name) { printf("Hello, %s\n", name); }
int relay(FILE *in, FILE *out) { return fputc(fgetc(in) + 1, out); }

void save(int count)
{
    FILE *file = fopen("state.txt", "a");
    fprintf(file, "%d", count);
    fclose(file);
}

void poke(const struct view *view) { *view->cell = 8; }
long now(void) { return (long)time(NULL); }
uintptr_t address_of(const int *place) { return (uintptr_t)place; }
int doubled(int x) { return x << 1; }
int item_at(const int *items, int index) { return items[index]; }

int optimised(void)
{
#ifdef __OPTIMIZE__
    return 1;
#else
    return 0;
#endif
}

int waived_and_unsteady(int x) { return (x << 1) + optimised(); }

inline int thrice(int x) { return 3 * x; }
int (*chosen(int which))(int) { return which ? thrice : doubled; }

int main(int argc, char **argv)
{
    if (argc > 1 && argv)
        return 2;
}
