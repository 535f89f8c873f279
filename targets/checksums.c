/* Checksums, and readers of binary formats. */
#include <stddef.h>
#include <stdint.h>

/* CRC-8 with the polynomial 0x07. */
uint8_t crc8(const uint8_t *data, size_t length)
{
    uint8_t crc = 0;
    for (size_t i = 0; i < length; i++) {
        crc ^= data[i];
        for (int bit = 0; bit < 8; bit++)
            crc = (uint8_t)(crc & 0x80 ? (crc << 1) ^ 0x07 : crc << 1);
    }
    return crc;
}

/* A packet is 0xA5, a length, the payload, and the XOR of all before. Returns the length. */
int packet_length(const uint8_t *packet, size_t size)
{
    if (size < 3 || packet[0] != 0xA5)
        return -1;
    if (packet[1] != size - 3)
        return -2;
    uint8_t check = 0;
    for (size_t i = 0; i + 1 < size; i++)
        check ^= packet[i];
    if (check != packet[size - 1])
        return -3;
    return packet[1];
}

/* Whether a string is an ISBN of ten characters with the right check digit. */
int isbn_is_valid(const char *isbn)
{
    int sum = 0;
    for (int i = 0; i < 10; i++) {
        if (isbn[i] >= '0' && isbn[i] <= '9')
            sum += (10 - i) * (isbn[i] - '0');
        else if (i == 9 && isbn[i] == 'X')
            sum += 10;
        else
            return 0;
    }
    if (isbn[10] != '\0')
        return 0;
    return sum % 11 == 0 ? 1 : 0;
}

/* Read an integer of seven bits a byte, low bits first. Returns the bytes used, or 0. */
size_t read_varint(const uint8_t *data, size_t size, uint32_t *value)
{
    *value = 0;
    for (size_t i = 0; i < size; i++) {
        if (i == 4 && data[i] > 0x0F)
            return 0;
        *value |= (uint32_t)(data[i] & 0x7F) << (7 * i);
        if (!(data[i] & 0x80))
            return i + 1;
    }
    return 0;
}

/* The length of the UTF-8 sequence at the start of a buffer, or 0 if it is malformed. */
int utf8_length(const uint8_t *text, size_t size)
{
    if (size == 0)
        return 0;
    if (text[0] < 0x80)
        return 1;
    if (text[0] < 0xC2 || text[0] > 0xF4)
        return 0;
    size_t length = text[0] < 0xE0 ? 2 : text[0] < 0xF0 ? 3 : 4;
    if (size < length)
        return 0;
    for (size_t i = 1; i < length; i++)
        if ((text[i] & 0xC0) != 0x80)
            return 0;
    if (text[0] == 0xED && text[1] >= 0xA0)
        return 0; /* a surrogate */
    return (int)length;
}
