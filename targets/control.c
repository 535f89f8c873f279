/* Control logic with compound decisions. */
#include <stdbool.h>
#include <stdint.h>

enum light { RED, RED_AMBER, GREEN, AMBER };
enum heating { HEATING_OFF, HEATING_ON, HEATING_FAULT };

struct lift {
    int floor;
    int target;
    uint16_t kilograms;
    bool doors_open;
};

/* The next phase of a traffic light. */
enum light next_light(enum light now, unsigned seconds, bool pedestrian)
{
    switch (now) {
    case RED:
        return seconds >= 30 ? RED_AMBER : RED;
    case RED_AMBER:
        return GREEN;
    case GREEN:
        if (seconds >= 90 || (pedestrian && seconds >= 20))
            return AMBER;
        return GREEN;
    default:
        return RED;
    }
}

/* A thermostat with half a degree of hysteresis. Temperatures are in tenths of a degree. */
enum heating thermostat(int16_t measured, int16_t wanted, bool running, bool window_open)
{
    if (measured < -400 || measured > 850)
        return HEATING_FAULT;
    if (window_open && measured > 50)
        return HEATING_OFF;
    if (measured < wanted - 5 || (running && measured < wanted + 5))
        return HEATING_ON;
    return HEATING_OFF;
}

/* Whether to fire an airbag. */
bool fire_airbag(uint8_t speed, int16_t deceleration, bool occupied, bool child_seat, bool belted)
{
    if (!occupied || child_seat)
        return false;
    if (speed > 25 && (deceleration > 300 || (!belted && deceleration > 180)))
        return true;
    return false;
}

/* The value that two of three sensors agree on, to within 2. Returns how many agree. */
int vote(int16_t a, int16_t b, int16_t c, int *agreed)
{
    bool first_two = a - b <= 2 && b - a <= 2;
    if (first_two && c == a) {
        *agreed = a;
        return 3;
    }
    if (first_two || a == c) {
        *agreed = a;
        return 2;
    }
    if (b == c) {
        *agreed = b;
        return 2;
    }
    return 0;
}

/* Move a lift by one floor. Returns the direction taken. */
int lift_step(struct lift *lift)
{
    if (lift->kilograms > 630 || lift->target < -2 || lift->target > 20)
        return 0;
    if (lift->floor == lift->target) {
        lift->doors_open = true;
        return 0;
    }
    if (lift->doors_open) {
        lift->doors_open = false;
        return 0;
    }
    int direction = lift->floor < lift->target ? 1 : -1;
    lift->floor += direction;
    return direction;
}

/* Whether a button has now been down for three samples in a row. */
bool debounce(bool down)
{
    static unsigned streak;
    if (!down) {
        streak = 0;
        return false;
    }
    if (streak < 3)
        streak++;
    return streak == 3;
}
