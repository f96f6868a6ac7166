// Reads and writes Fewsign's serial lines, with no allocation. docs/serial.md is the specification.
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

class Fewsign {
 public:
  // Takes the next byte. True when it ends a line whose CRC is right.
  bool push(char byte) {
    if (byte == '$') {
      length = 0;
    } else if (length >= 0 && byte == '\n') {
      line[length] = 0;
      length = -1;
      return split();
    } else if (length >= 0 && length < LONGEST) {
      line[length++] = byte;
    } else {
      length = -1;
    }
    return false;
  }

  // Of the line that has just ended: 0 is its number, and 1 its kind. Empty past the last.
  const char *field(uint8_t index) const { return index < count ? fields[index] : ""; }

  bool is(const char *kind) const { return strcmp(field(1), kind) == 0; }

  // Frames a command such as "TEACH,hello". Any of $ , * % in a gloss must be escaped already.
  static void frame(char *out, size_t size, uint16_t tag, const char *command) {
    snprintf(out, size, "$%u,%s", (unsigned)tag, command);
    size_t end = strlen(out);
    snprintf(out + end, size - end, "*%04X\n", (unsigned)crc(out + 1));
  }

 private:
  static const int LONGEST = 430;
  static const uint8_t MOST_FIELDS = 8;
  char line[LONGEST + 1];
  int length = -1;  // Negative between lines.
  const char *fields[MOST_FIELDS];
  uint8_t count = 0;

  static uint16_t crc(const char *text) {
    uint16_t sum = 0xFFFF;
    for (; *text; text++) {
      sum ^= (uint16_t)(uint8_t)*text << 8;
      for (uint8_t bit = 0; bit < 8; bit++) sum = sum & 0x8000 ? sum << 1 ^ 0x1021 : sum << 1;
    }
    return sum;
  }

  // Checks the CRC, then cuts the line at its commas and undoes its escapes, in place.
  bool split() {
    count = 0;
    char *star = strchr(line, '*'), *end;
    if (!star) return false;
    *star = 0;
    if (strtoul(star + 1, &end, 16) != crc(line) || end != star + 5 || *end) return false;
    char *to = line;
    fields[count++] = to;
    for (const char *from = line; *from; from++) {
      if (*from == ',') {
        *to++ = 0;
        if (count < MOST_FIELDS) fields[count++] = to;
      } else if (*from == '%' && from[1] && from[2]) {
        const char digits[] = {from[1], from[2], 0};
        *to++ = (char)strtoul(digits, NULL, 16);
        from += 2;
      } else {
        *to++ = *from;
      }
    }
    *to = 0;
    return true;
  }
};
