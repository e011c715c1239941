/*
 * Crops, resizes, turns, flips and normalises scanlines as they are decoded, with the filter of
 * filter.ts. Only the few that a row of the result needs are kept, so they stay in the cache.
 */
#include "decoder.h"

#include <string.h>

enum {
  /* The loops take this many taps at once. */
  GROUP = 4,
  /* Weights are whole parts of this and add up to exactly 1, so flat colours stay exact. */
  WEIGHT_PARTS = 1 << 14,
  /* libjpeg blends colour from neighbouring columns, so a few beside the window are decoded too. */
  MARGIN = 4,
};

/* Red, green, blue and a lane that means nothing. */
typedef float Pixel __attribute__((vector_size(16), aligned(4), may_alias));

/* Result pixel `index` mixes `taps` decoded pixels from `origins[index]` on. */
typedef struct {
  /* The decoded pixels that the span touches. Taps from `end` on weigh nothing. */
  int first, end;
  int count, taps;
  int *origins;
  float *weights;
} Filter;

static inline double lesser(double a, double b) { return a < b ? a : b; }
static inline double greater(double a, double b) { return a > b ? a : b; }

/* A triangle. A shrunk pixel at an end of the span counts as far as it lies inside. */
static inline double weigh(int pixel, double center, double radius, double start, double end) {
  double from = greater(pixel, start), to = lesser(pixel + 1, end);
  return greater(0, to - from) * greater(0, radius - __builtin_fabs((from + to) / 2 - center));
}

HOT_LOOP static Filter plan_filter(j_decompress_ptr decoder, Span span, double shrink) {
  double start = span.start / shrink, end = (span.start + span.length) / shrink;
  double scale = (end - start) / span.count, radius = greater(1, scale);
  Filter filter = {.first = start, .end = __builtin_ceil(end), .count = span.count};
  int reach = lesser(__builtin_ceil(2 * radius), filter.end - filter.first);
  filter.taps = (reach + GROUP - 1) / GROUP * GROUP;
  filter.origins = allocate(decoder, sizeof(int) * span.count);
  filter.weights = allocate(decoder, sizeof(float) * span.count * filter.taps);

  float *weight = filter.weights;
  for (int index = 0; index < span.count; index++) {
    double center = start + (index + 0.5) * scale, total = 0, sum = 0;
    int origin = filter.origins[index] = greater(filter.first, center - radius + 0.5);
    for (int tap = 0; tap < filter.taps; tap++) {
      total += weight[tap] = weigh(origin + tap, center, radius, start, end);
    }
    /* Rounding the running sum, and not each weight, keeps the total exact. */
    double unit = WEIGHT_PARTS / total;
    for (int tap = 0, given = 0; tap < filter.taps; tap++) {
      int due = (sum += *weight) * unit + 0.5;
      *weight++ = (float)(due - given) / WEIGHT_PARTS;
      given = due;
    }
  }
  return filter;
}

/* Adds a group of weighed scanlines to the line, or begins it with them. */
HOT_LOOP static void blend_rows(float *restrict line, size_t samples, const uint8_t *rows[GROUP],
                                const float *weights, bool is_first) {
  const uint8_t *a = rows[0], *b = rows[1], *c = rows[2], *d = rows[3];
  for (size_t i = 0; i < samples; i++) {
    float sum = (weights[0] * a[i] + weights[1] * b[i]) + (weights[2] * c[i] + weights[3] * d[i]);
    line[i] = is_first ? sum : line[i] + sum;
  }
}

static inline Pixel blend_group(const float *samples, const float *weights) {
  return (weights[0] * *(Pixel *)&samples[0] + weights[1] * *(Pixel *)&samples[CHANNELS]) +
         (weights[2] * *(Pixel *)&samples[2 * CHANNELS] +
          weights[3] * *(Pixel *)&samples[3 * CHANNELS]);
}

/* How many samples apart the result keeps neighbouring stored rows, stored columns and channels. */
typedef struct {
  ptrdiff_t corner, row, column, channel;
} Steps;

static Steps plan_steps(const Job *job) {
  ptrdiff_t rows = job->rows.count, columns = job->columns.count;
  ptrdiff_t across = job->is_planar ? 1 : CHANNELS;
  Steps steps = {
      .row = job->transposed ? across : across * columns,
      .column = job->transposed ? across * rows : across,
      .channel = job->is_planar ? rows * columns : 1,
  };
  if (job->rows.reversed) {
    steps.corner += (rows - 1) * steps.row;
    steps.row = -steps.row;
  }
  if (job->columns.reversed) {
    steps.corner += (columns - 1) * steps.column;
    steps.column = -steps.column;
  }
  return steps;
}

/* Mixes the line's pixels into one row of the result. */
HOT_LOOP static void blend_columns(const float *line, const Filter *filter, const Job *job,
                                   const Steps *steps, int row) {
  const Pixel mean = {job->mean[0], job->mean[1], job->mean[2]};
  const Pixel factor = {job->factor[0], job->factor[1], job->factor[2]};
  const Filter columns = *filter;
  const ptrdiff_t step = steps->column, channel = steps->channel;
  const bool is_float = job->is_float;
  void *target = job->target;

  ptrdiff_t place = steps->corner + row * steps->row;
  const float *weights = columns.weights;
  for (int index = 0; index < columns.count; index++, place += step, weights += columns.taps) {
    const float *samples = line + (columns.origins[index] - columns.first) * CHANNELS;
    Pixel pixel = blend_group(samples, weights);
    for (int tap = GROUP; tap < columns.taps; tap += GROUP) {
      pixel += blend_group(samples + tap * CHANNELS, weights + tap);
    }
    pixel = (pixel - mean) * factor;
    for (int lane = 0; lane < CHANNELS; lane++) {
      if (is_float)
        ((float *)target)[place + lane * channel] = pixel[lane];
      else
        ((uint8_t *)target)[place + lane * channel] = (int)(pixel[lane] + 0.5f);
    }
  }
}

void resample(j_decompress_ptr decoder, const Job *job) {
  Filter rows = plan_filter(decoder, job->rows, job->shrink);
  Filter columns = plan_filter(decoder, job->columns, job->shrink);
  Steps steps = plan_steps(job);

  JDIMENSION left = greater(0, columns.first - MARGIN);
  JDIMENSION width = lesser(decoder->output_width, columns.end + MARGIN) - left;
  jpeg_crop_scanline(decoder, &left, &width);
  pass_over(decoder, rows.first);

  /* Scanline y is kept at y % taps. libjpeg-turbo would write aligned ones past the cache. */
  size_t stride = (width * CHANNELS + 63) / 64 * 64;
  uint8_t *ring = (uint8_t *)allocate(decoder, stride * rows.taps + 1) + 1;
  const uint8_t *window = ring + (columns.first - left) * CHANNELS;
  size_t samples = (columns.end - columns.first) * CHANNELS;
  size_t line_bytes = sizeof(float) * (samples + columns.taps * CHANNELS);
  float *line = memset(allocate(decoder, line_bytes), 0, line_bytes);

  for (int row = 0; row < rows.count; row++) {
    int origin = rows.origins[row], end = lesser(origin + rows.taps, rows.end);
    while ((int)decoder->output_scanline < end) {
      JSAMPROW scanline = ring + decoder->output_scanline % rows.taps * stride;
      if (jpeg_read_scanlines(decoder, &scanline, 1) != 1) give_up(decoder);
    }
    for (int tap = 0; tap < rows.taps; tap += GROUP) {
      const uint8_t *group[GROUP];
      for (int member = 0; member < GROUP; member++) {
        group[member] = window + (int)lesser(origin + tap + member, end - 1) % rows.taps * stride;
      }
      blend_rows(line, samples, group, rows.weights + row * rows.taps + tap, tap == 0);
    }
    blend_columns(line, &columns, job, &steps, row);
  }
}
