/*
 * Huffman decoding of a sequential scan (ITU-T T.81, annexes C and F.2.2), which is two thirds of
 * libjpeg-turbo's time on a photograph. This one is faster because it removes the stuffed bytes
 * beforehand, and one look-up gives up to two whole coefficients. It gives up at any irregularity.
 */
#include "decoder.h"

#include <string.h>

/* How libjpeg's entropy decoder begins. The header that declares it is not installed. */
_Static_assert(LIBJPEG_TURBO_VERSION_NUMBER / 1000 == 3001, "Compare this with jpegint.h");
struct jpeg_entropy_decoder {
  void (*start_pass)(j_decompress_ptr decoder);
  boolean (*decode_mcu)(j_decompress_ptr decoder, JBLOCKROW *blocks);
};

enum {
  PEEK_BITS = 10,
  LONGEST_CODE = 16,
  LAST_COEFFICIENT = DCTSIZE2 - 1,
  SIXTEEN_ZEROS = 0xf0,
  /* More than an MCU can take, so that the end of the data is looked for only between MCUs. */
  PADDING_BYTES = D_MAX_BLOCKS_IN_MCU * DCTSIZE2 * 4 + 16,
};

/* Where each coefficient of the zigzag order lies in its block. */
static const uint8_t PLACES[DCTSIZE2] = {
    0,  1,  8,  16, 9,  2,  3,  10, 17, 24, 32, 25, 18, 11, 4,  5,  12, 19, 26, 33, 40, 48,
    41, 34, 27, 20, 13, 6,  7,  14, 21, 28, 35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23,
    30, 37, 44, 51, 58, 59, 52, 45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63,
};

/* A symbol's high half counts the zeros before a coefficient, and its low half the value's bits. */
typedef struct {
  uint8_t length, symbol;
} Code;

/* Two coefficients, `first` and `second` places ahead. A lone one is given twice. */
typedef struct {
  uint8_t length, first, second, advance;
  int16_t first_value, second_value;
} Step;

/* Reaches past any block, which sends the decoder to the codes. */
static const Step NO_STEP = {.length = PEEK_BITS + 1, .second = DCTSIZE2};

typedef struct {
  /* The steps' lengths again. Each look-up waits for the one before, and these load sooner. */
  uint8_t lengths[1 << PEEK_BITS];
  /* Both by the next PEEK_BITS bits. A longer code has the length 0. Only AC tables have steps. */
  Step steps[1 << PEEK_BITS];
  Code codes[1 << PEEK_BITS];
  /* For each length: the code after its last, and what turns a code into an index of `symbols`. */
  int ends[LONGEST_CODE + 1], offsets[LONGEST_CODE + 1];
  const uint8_t *symbols;
} Table;

/* The top `count` bits of `window` come next, and then the bytes from `next` on. */
typedef struct {
  uint64_t window;
  unsigned count;
  const uint8_t *next;
} Bits;

typedef struct {
  Bits bits;
  /* The data between two restart markers, without its stuffed bytes. */
  uint8_t *interval, *interval_end;
  unsigned mcus_in_interval, mcus_in_scan, intervals;
  JCOEF last_dc[MAX_COMPS_IN_SCAN];
  Table *dc[MAX_COMPS_IN_SCAN], *ac[MAX_COMPS_IN_SCAN];
} Scan;

/* Leaves at least 56 bits in the window, without a branch. */
static inline void refill(Bits *bits) {
  uint64_t word;
  memcpy(&word, bits->next, sizeof word);
  if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__) word = __builtin_bswap64(word);
  bits->window |= word >> bits->count;
  bits->next += (63 - bits->count) / 8;
  bits->count |= 56;
}

static inline size_t peek(const Bits *bits, unsigned count) { return bits->window >> (64 - count); }

static inline void drop(Bits *bits, unsigned count) {
  bits->window <<= count;
  bits->count -= count;
}

/* The lower half of the numbers of `size` bits stand for the negative values. */
static inline int value_of(unsigned number, unsigned size) {
  unsigned largest = (1u << size) - 1;
  return (int)number - (int)(largest & -(2 * number <= largest));
}

static inline bool ends_block(unsigned symbol) {
  return symbol % 16 == 0 && symbol != SIXTEEN_ZEROS;
}

static inline unsigned take_symbol(j_decompress_ptr decoder, Bits *bits, const Table *table) {
  Code code = table->codes[peek(bits, PEEK_BITS)];
  for (unsigned length = PEEK_BITS + 1; __builtin_expect(code.length == 0, 0); length++) {
    if (length > LONGEST_CODE) give_up(decoder);
    int number = peek(bits, length);
    if (number < table->ends[length]) {
      code = (Code){length, table->symbols[number + table->offsets[length]]};
    }
  }
  drop(bits, code.length);
  return code.symbol;
}

static inline int take_value(Bits *bits, unsigned symbol) {
  unsigned size = symbol % 16;
  unsigned number = bits->window >> 1 >> (63 - size);
  drop(bits, size);
  return value_of(number, size);
}

/* libjpeg has checked by now that the lengths make a prefix code of at most 256 symbols. */
static void list_codes(Table *table, const JHUFF_TBL *definition) {
  memset(table->codes, 0, sizeof table->codes);
  table->symbols = definition->huffval;
  int number = 0, index = 0;
  for (int length = 1; length <= LONGEST_CODE; length++, number *= 2) {
    table->offsets[length] = index - number;
    for (int left = definition->bits[length]; left > 0; left--, number++, index++) {
      if (length > PEEK_BITS) continue;
      int spare = PEEK_BITS - length;
      for (int rest = 0; rest < 1 << spare; rest++) {
        table->codes[number << spare | rest] = (Code){length, table->symbols[index]};
      }
    }
    table->ends[length] = number;
  }
}

/* The end of a block is a zero in the next place, and then an advance past the last. */
static Step lone_step(Code code, unsigned ahead) {
  unsigned size = code.symbol % 16, zeros = code.symbol / 16, length = code.length + size;
  if (code.length == 0 || length > PEEK_BITS) return NO_STEP;
  if (ends_block(code.symbol)) return (Step){.length = length, .advance = DCTSIZE2};
  int value = value_of(ahead >> (PEEK_BITS - length) & ((1u << size) - 1), size);
  return (Step){length, zeros, zeros, zeros + 1, value, value};
}

static void list_steps(Table *table) {
  Step lone[1 << PEEK_BITS];
  for (unsigned ahead = 0; ahead < 1 << PEEK_BITS; ahead++) {
    table->steps[ahead] = lone[ahead] = lone_step(table->codes[ahead], ahead);
  }
  for (unsigned ahead = 0; ahead < 1 << PEEK_BITS; ahead++) {
    Step *step = &table->steps[ahead];
    const Step *next = &lone[(ahead << step->length) % (1 << PEEK_BITS)];
    if (step->advance < DCTSIZE2 && step->length + next->length <= PEEK_BITS) {
      step->length += next->length;
      step->second = step->advance + next->first;
      step->second_value = next->first_value;
      step->advance += next->advance;
    }
    table->lengths[ahead] = step->length;
  }
}

/* Copies the data up to the next marker, and leaves libjpeg's source at that marker. */
static void begin_interval(j_decompress_ptr decoder, Scan *scan) {
  const uint8_t *from = decoder->src->next_input_byte, *end = from + decoder->src->bytes_in_buffer;
  if (scan->intervals > 0) {
    if (from[1] != JPEG_RST0 + (scan->intervals - 1) % 8) give_up(decoder);
    from += 2;
  }
  uint8_t *to = scan->interval;
  for (;;) {
    const uint8_t *mark = memchr(from, 0xff, end - from);
    if (mark == NULL || mark + 1 == end) give_up(decoder);
    memcpy(to, from, mark - from);
    to += mark - from;
    from = mark;
    if (mark[1] != 0) break;
    *to++ = 0xff;
    from += 2;
  }
  memset(to, 0, PADDING_BYTES);
  decoder->src->next_input_byte = from;
  decoder->src->bytes_in_buffer = end - from;

  unsigned mcus = decoder->restart_interval;
  scan->mcus_in_interval = mcus > 0 && mcus < scan->mcus_in_scan ? mcus : scan->mcus_in_scan;
  scan->mcus_in_scan -= scan->mcus_in_interval;
  scan->intervals++;
  scan->interval_end = to;
  scan->bits = (Bits){.next = scan->interval};
  memset(scan->last_dc, 0, sizeof scan->last_dc);
}

/* The block holds zeros. Each turn of the loop begins with at least 25 bits in the window. */
static inline void take_ac(j_decompress_ptr decoder, Bits *bits, const Table *table, JCOEF *block) {
  for (size_t index = 1; index <= LAST_COEFFICIENT;) {
    /* Looking up first keeps the refill out of the chain from one look-up to the next. */
    size_t ahead = peek(bits, PEEK_BITS);
    const Step *step = &table->steps[ahead];
    unsigned length = table->lengths[ahead];
    refill(bits);
    size_t second = index + step->second;
    if (__builtin_expect(second <= LAST_COEFFICIENT, 1)) {
      drop(bits, length);
      size_t first = index + step->first;
      index += step->advance;
      block[PLACES[first]] = step->first_value;
      block[PLACES[second]] = step->second_value;
      continue;
    }
    unsigned symbol = take_symbol(decoder, bits, table);
    if (ends_block(symbol)) return;
    index += symbol / 16;
    if (index > LAST_COEFFICIENT) give_up(decoder);
    block[PLACES[index++]] = take_value(bits, symbol);
  }
}

/* There are no blocks while libjpeg skips scanlines. */
HOT_LOOP static boolean decode_mcu(j_decompress_ptr decoder, JBLOCKROW *blocks) {
  Scan *scan = decoder->client_data;
  if (scan->mcus_in_interval == 0) begin_interval(decoder, scan);
  Bits bits = scan->bits;
  JBLOCK unwanted;
  for (int index = 0; index < decoder->blocks_in_MCU; index++) {
    JCOEF *block = blocks ? *blocks[index] : unwanted;
    int component = decoder->MCU_membership[index];
    refill(&bits);
    int difference = take_value(&bits, take_symbol(decoder, &bits, scan->dc[component]));
    block[0] = scan->last_dc[component] += difference;
    take_ac(decoder, &bits, scan->ac[component], block);
  }
  scan->bits = bits;

  ptrdiff_t bits_left = (scan->interval_end - bits.next) * 8 + bits.count;
  bool is_last = --scan->mcus_in_interval == 0;
  if (bits_left < 0 || (is_last && bits_left >= 8)) give_up(decoder);
  return TRUE;
}

static Table *new_table(j_decompress_ptr decoder, const JHUFF_TBL *definition, bool is_ac) {
  Table *table = allocate(decoder, sizeof *table);
  list_codes(table, definition);
  if (is_ac) list_steps(table);
  return table;
}

void speed_up_huffman(j_decompress_ptr decoder) {
  /* Of an image with several scans, starting has read them all. */
  if (jpeg_has_multiple_scans(decoder)) return;
  /* Arithmetic coding has no tables, and a lossless image's first field is its predictor. */
  if (decoder->arith_code || decoder->Ss != 0) give_up(decoder);

  Scan *scan = allocate(decoder, sizeof *scan);
  *scan = (Scan){
      .interval = allocate(decoder, decoder->src->bytes_in_buffer + PADDING_BYTES),
      .mcus_in_scan = decoder->MCUs_per_row * decoder->MCU_rows_in_scan,
  };
  Table *dc_tables[NUM_HUFF_TBLS] = {0}, *ac_tables[NUM_HUFF_TBLS] = {0};
  for (int component = 0; component < decoder->comps_in_scan; component++) {
    int dc = decoder->cur_comp_info[component]->dc_tbl_no;
    int ac = decoder->cur_comp_info[component]->ac_tbl_no;
    if (!dc_tables[dc]) dc_tables[dc] = new_table(decoder, decoder->dc_huff_tbl_ptrs[dc], false);
    if (!ac_tables[ac]) ac_tables[ac] = new_table(decoder, decoder->ac_huff_tbl_ptrs[ac], true);
    scan->dc[component] = dc_tables[dc];
    scan->ac[component] = ac_tables[ac];
  }
  decoder->client_data = scan;
  decoder->entropy->decode_mcu = decode_mcu;
}
