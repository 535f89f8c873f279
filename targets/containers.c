/* Arrays, and a queue behind a handle. */
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

enum { QUEUE_SLOTS = 3 };

struct queue {
    int items[QUEUE_SLOTS];
    unsigned head;
    unsigned count;
};

/* The index of a key in a sorted array, or -1. */
long binary_search(const int *items, size_t count, int key)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (items[middle] == key)
            return (long)middle;
        if (items[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    return -1;
}

/* Whether four or more time stamps are each 60 after the last. */
bool ticks_every_minute(const int *stamps, size_t count)
{
    if (count < 4)
        return false;
    for (size_t i = 1; i < count; i++)
        if ((long long)stamps[i] - stamps[i - 1] != 60)
            return false;
    return true;
}

/* Drop repeated neighbours in place, and return the new length. */
size_t squeeze(short *items, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || items[i] != items[kept - 1])
            items[kept++] = items[i];
    return kept;
}

/* An empty queue, or NULL when memory is short. */
struct queue *queue_new(void)
{
    return calloc(1, sizeof(struct queue));
}

/* Add an item, unless the queue is full. */
bool queue_push(struct queue *queue, int item)
{
    if (queue->count >= QUEUE_SLOTS)
        return false;
    queue->items[(queue->head + queue->count++) % QUEUE_SLOTS] = item;
    return true;
}

/* Take the oldest item, unless the queue is empty. `item` may be NULL. */
bool queue_pop(struct queue *queue, int *item)
{
    if (queue->count == 0)
        return false;
    if (item != NULL)
        *item = queue->items[queue->head % QUEUE_SLOTS];
    queue->head = (queue->head + 1) % QUEUE_SLOTS;
    queue->count--;
    return true;
}

void queue_free(struct queue *queue)
{
    free(queue);
}
