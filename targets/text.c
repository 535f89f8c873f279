/* Readers of text. */
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

enum command { UNKNOWN, START, STOP, SET_SPEED, SET_OTHER };

static int hex_value(char digit)
{
    if (digit >= '0' && digit <= '9')
        return digit - '0';
    if (digit >= 'a' && digit <= 'f')
        return digit - 'a' + 10;
    return -1;
}

/* The value of a colour such as "#ff8800", or -1. */
long parse_colour(const char *text)
{
    if (text[0] != '#' || strlen(text) != 7)
        return -1;
    long colour = 0;
    for (int i = 1; i < 7; i++) {
        int digit = hex_value(text[i]);
        if (digit < 0)
            return -1;
        colour = colour * 16 + digit;
    }
    return colour;
}

/* Which command a line holds. */
enum command parse_command(const char *line)
{
    if (strcmp(line, "start") == 0)
        return START;
    if (strcmp(line, "stop") == 0 || strcmp(line, "halt") == 0)
        return STOP;
    if (strncmp(line, "set ", 4) == 0)
        return strcmp(line + 4, "speed") == 0 ? SET_SPEED : SET_OTHER;
    return UNKNOWN;
}

/* Read a whole string as a decimal integer, refusing one that is too large. */
bool parse_int(const char *text, int *value)
{
    bool negative = *text == '-';
    if (negative || *text == '+')
        text++;
    if (*text == '\0')
        return false;
    int total = 0;
    for (; *text; text++) {
        if (*text < '0' || *text > '9')
            return false;
        if (total > (INT_MAX - (*text - '0')) / 10)
            return false;
        total = total * 10 + (*text - '0');
    }
    *value = negative ? -total : total;
    return true;
}

/* The number of fields in a line of CSV, or -1 if a quote is left open. */
int count_fields(const char *line)
{
    int fields = 1;
    bool quoted = false;
    for (; *line != '\0' && *line != '\n'; line++) {
        if (quoted && line[0] == '"' && line[1] == '"')
            line++;
        else if (*line == '"')
            quoted = !quoted;
        else if (*line == ',' && !quoted)
            fields++;
    }
    return quoted ? -1 : fields;
}

/* Match a name against a pattern in which ? is any letter, and a last * is any ending. */
bool matches(const char *pattern, const char *name)
{
    for (; *pattern; pattern++, name++) {
        if (pattern[0] == '*' && pattern[1] == '\0')
            return true;
        if (*name == '\0' || (*pattern != '?' && *pattern != *name))
            return false;
    }
    return *name == '\0';
}
