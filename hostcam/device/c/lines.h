/* Writing @hc lines: C99, with no heap and no printf. */

#include <stddef.h>
#include <stdint.h>

/* The line buffer. A smaller one makes more and shorter data lines. */
#ifndef HOSTCAM_LINE_BYTES
#define HOSTCAM_LINE_BYTES 4160
#endif
#if HOSTCAM_LINE_BYTES < 512
#error "HOSTCAM_LINE_BYTES must be 512 or more, to hold a description."
#endif

enum {
  HOSTCAM_BODY_START = 6,                     /* after "\r\n@hc " */
  HOSTCAM_BODY_END = HOSTCAM_LINE_BYTES - 12, /* before " *CRC\r\n" */
  HOSTCAM_ROOM = (HOSTCAM_LINE_BYTES - 64) / 4 * 3, /* 64 holds all of a data line but its base64 */
  HOSTCAM_PIECE_BYTES = HOSTCAM_ROOM < 3072 ? HOSTCAM_ROOM : 3072,
  HOSTCAM_NAME_LENGTH = 64
};

/* Sends one line, and returns how many of its bytes were taken. */
typedef size_t (*hostcam_write_t)(const char *line, size_t length);

typedef struct {
  const char *name, *type;
  const uint32_t *shape, *mem;
  uint32_t rank, mem_rank, bytes;
  /* scale and zero_point are asked about each channel of source. Unquantised, there are none. */
  uint32_t channels, axis;
  const void *source;
  double (*scale)(const void *source, uint32_t channel);
  int32_t (*zero_point)(const void *source, uint32_t channel);
  const char *extra; /* more fields for the description, each after a space */
} hostcam_tensor_t;

static struct {
  hostcam_write_t write;
  uint32_t pass;
  int stalled;  /* a write fell short. Each further one could block, so the pass is given up */
  int mid_line; /* the host holds the start of a line that was cut */
  int overflow;
  size_t length;
  char line[HOSTCAM_LINE_BYTES];
} hostcam_state;

static inline void hostcam_put_char(char c) {
  if (hostcam_state.length < HOSTCAM_BODY_END) hostcam_state.line[hostcam_state.length++] = c;
  else hostcam_state.overflow = 1;
}

static inline void hostcam_put_text(const char *text) {
  while (*text) hostcam_put_char(*text++);
}

static inline void hostcam_put_number(const char *before, uint32_t value) {
  uint32_t unit = 1;
  hostcam_put_text(before);
  while (value / unit >= 10) unit *= 10;
  for (; unit; unit /= 10) hostcam_put_char((char)('0' + value / unit % 10));
}

static inline void hostcam_put_signed(const char *before, int32_t value) {
  hostcam_put_text(before);
  hostcam_put_number(value < 0 ? "-" : "", value < 0 ? 0u - (uint32_t)value : (uint32_t)value);
}

/* Nine significant digits, which give any float back. What is not a positive float prints as 0. */
static inline void hostcam_put_real(const char *before, double value) {
  char digits[10];
  int count = 0, lowest = 0, place; /* digits[i] counts in 10^(lowest + i) */
  uint32_t whole = 0;
  if (value > 1e-46 && value < 1e39) {
    for (; value < 1e8; lowest--) value *= 10;
    for (; value >= 1e9; lowest++) value /= 10;
    for (whole = (uint32_t)(value + 0.5); whole % 10 == 0; lowest++) whole /= 10;
  }
  for (; whole; whole /= 10) digits[count++] = (char)('0' + whole % 10);
  hostcam_put_text(before);
  place = lowest + count > 0 ? lowest + count - 1 : 0;
  for (; place >= 0 || place >= lowest; place--) {
    if (place == -1) hostcam_put_char('.');
    hostcam_put_char(place >= lowest && place < lowest + count ? digits[place - lowest] : '0');
  }
}

static inline void hostcam_put_shape(const char *before, const uint32_t *shape, uint32_t rank) {
  uint32_t i;
  hostcam_put_number(before, rank ? shape[0] : 1);
  for (i = 1; i < rank; i++) hostcam_put_number("x", shape[i]);
}

/* Unchecked, for speed: HOSTCAM_PIECE_BYTES is what a data line has room for. */
static inline void hostcam_put_base64(const uint8_t *bytes, uint32_t count) {
  static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  char *out = hostcam_state.line + hostcam_state.length;
  for (; count >= 3; count -= 3, bytes += 3, out += 4) {
    const uint32_t bits = (uint32_t)bytes[0] << 16 | (uint32_t)bytes[1] << 8 | bytes[2];
    out[0] = digits[bits >> 18];
    out[1] = digits[bits >> 12 & 63];
    out[2] = digits[bits >> 6 & 63];
    out[3] = digits[bits & 63];
  }
  if (count) {
    const uint32_t bits = (uint32_t)bytes[0] << 8 | (count == 2 ? bytes[1] : 0u);
    *out++ = digits[bits >> 10];
    *out++ = digits[bits >> 4 & 63];
    *out++ = count == 2 ? digits[bits << 2 & 63] : '=';
    *out++ = '=';
  }
  hostcam_state.length = (size_t)(out - hostcam_state.line);
}

/* zlib's CRC-32, a byte at a time. The first call fills the table. */
static inline uint32_t hostcam_crc(const char *text, size_t length) {
  static uint32_t table[256];
  uint32_t crc, byte, bit;
  for (byte = 0; !table[255]; byte++) {
    for (crc = byte, bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0xEDB88320u : 0);
    table[byte] = crc;
  }
  for (crc = 0xFFFFFFFFu; length; length--) crc = crc >> 8 ^ table[(crc ^ (uint8_t)*text++) & 255];
  return ~crc;
}

static inline void hostcam_start_line(const char *text) {
  hostcam_state.length = 0;
  hostcam_state.overflow = 0;
  hostcam_put_text("\r\n@hc ");
  hostcam_put_text(text);
}

/* One write, so that another task's message cannot land inside the line. */
static inline void hostcam_finish_line(void) {
  char *end = hostcam_state.line + hostcam_state.length;
  const char *start = hostcam_state.line + (hostcam_state.mid_line ? 0 : 2);
  uint32_t crc;
  size_t taken;
  int shift;
  if (hostcam_state.stalled || hostcam_state.overflow) return;
  crc = hostcam_crc(hostcam_state.line + HOSTCAM_BODY_START,
                    hostcam_state.length - HOSTCAM_BODY_START);
  *end++ = ' ';
  *end++ = '*';
  for (shift = 28; shift >= 0; shift -= 4) *end++ = "0123456789abcdef"[crc >> shift & 15];
  *end++ = '\r';
  *end++ = '\n';
  taken = hostcam_state.write(start, (size_t)(end - start));
  hostcam_state.stalled = taken != (size_t)(end - start);
  if (taken) hostcam_state.mid_line = hostcam_state.stalled;
}

/* The scale of a Q-format number. The bound only stops a wild value from looping for long. */
static inline double hostcam_q_scale(int32_t fraction_bits) {
  double scale = 1;
  if (fraction_bits < -127 || fraction_bits > 127) return 0;
  for (; fraction_bits > 0; fraction_bits--) scale /= 2;
  for (; fraction_bits < 0; fraction_bits++) scale *= 2;
  return scale;
}

static inline void hostcam_put_quantisation(const hostcam_tensor_t *tensor) {
  uint32_t i;
  for (i = 0; i < tensor->channels && !hostcam_state.overflow; i++)
    hostcam_put_real(i ? "," : " scale=", tensor->scale(tensor->source, i));
  for (i = 0; i < tensor->channels && !hostcam_state.overflow; i++)
    hostcam_put_signed(i ? "," : " zp=", tensor->zero_point(tensor->source, i));
  if (tensor->channels > 1) hostcam_put_number(" axis=", tensor->axis);
}

static inline void hostcam_put_layout(const hostcam_tensor_t *tensor) {
  hostcam_put_text(" type=");
  hostcam_put_text(tensor->type);
  hostcam_put_shape(" mem=", tensor->mem, tensor->mem_rank);
  hostcam_put_text(tensor->extra);
}

/* io is "in" or "out". */
static inline void hostcam_describe(const char *io, uint32_t index,
                                    const hostcam_tensor_t *tensor) {
  size_t i, before_scale;
  hostcam_start_line(io);
  hostcam_put_number("[", index);
  hostcam_put_text("] ");
  for (i = 0; i < HOSTCAM_NAME_LENGTH && tensor->name[i]; i++) {
    const char c = tensor->name[i];
    hostcam_put_char(c > ' ' && c <= '~' ? c : '_');
  }
  hostcam_put_shape(" shape=", tensor->shape, tensor->rank);
  hostcam_put_number(" bytes=", tensor->bytes);
  before_scale = hostcam_state.length;
  hostcam_put_quantisation(tensor);
  hostcam_put_layout(tensor);
  if (hostcam_state.overflow) {
    /* The per-axis lists do not fit. The host then knows the raw values, and that they are raw. */
    hostcam_state.length = before_scale;
    hostcam_state.overflow = 0;
    hostcam_put_text(" scale=too_long");
    hostcam_put_layout(tensor);
  }
  hostcam_finish_line();
}

static inline void hostcam_start_pass(hostcam_write_t write) {
  hostcam_state.write = write;
  hostcam_state.stalled = 0;
  hostcam_state.pass++;
}

static inline void hostcam_send_data(const char *io, uint32_t index, const void *data,
                                     uint32_t bytes) {
  uint32_t offset, count;
  for (offset = 0; offset < bytes && !hostcam_state.stalled; offset += count) {
    count = bytes - offset;
    if (count > HOSTCAM_PIECE_BYTES) count = HOSTCAM_PIECE_BYTES;
    hostcam_start_line("data");
    hostcam_put_number(" ", hostcam_state.pass);
    hostcam_put_char(' ');
    hostcam_put_number(io, index);
    hostcam_put_number(" ", offset);
    hostcam_put_char(' ');
    hostcam_put_base64((const uint8_t *)data + offset, count);
    hostcam_finish_line();
  }
}

/* A negative time is left out. */
static inline void hostcam_end_pass(double milliseconds) {
  hostcam_start_line("end");
  hostcam_put_number(" ", hostcam_state.pass);
  if (milliseconds >= 0) hostcam_put_real(" npu_ms=", milliseconds);
  hostcam_finish_line();
}
