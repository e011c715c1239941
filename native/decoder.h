/* What the addon's files share. src/kernels/image/addon.ts is the other side of `Job`. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include <jpeglib.h>

enum { CHANNELS = 3 };

/* A second copy of a loop for processors with AVX2, chosen when the addon loads. Same results. */
#if defined(__x86_64__) && defined(__GLIBC__)
#define HOT_LOOP __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define HOT_LOOP
#endif

/* The stretch of a stored axis that becomes `count` pixels of the result, as in geometry.ts. */
typedef struct {
  int start, length, count;
  bool reversed;
} Span;

typedef struct {
  const uint8_t *jpeg;
  size_t jpeg_bytes;
  /* The size that the spans were planned for. */
  int width, height;
  /* The image is decoded at 1, 1/2, 1/4 or 1/8 of its size: this is the divisor. */
  int shrink;
  Span rows, columns;
  /* Stored rows become the result's columns. */
  bool transposed;
  bool is_planar, is_float;
  float mean[CHANNELS], factor[CHANNELS];
  void *target;
} Job;

/* Fills the whole target and gives true, or gives false if anything about the JPEG is amiss. */
bool decode_jpeg(const Job *job);

/* Makes a started decompressor use our Huffman decoder, if the image has one sequential scan. */
void speed_up_huffman(j_decompress_ptr decoder);

/* Reads the window's scanlines from a started decompressor, and writes the result. */
void resample(j_decompress_ptr decoder, const Job *job);

/* Goes on to the scanline `end`, checking the data on the way. */
void pass_over(j_decompress_ptr decoder, JDIMENSION end);

/* Leaves `decode_jpeg`, which gives false. */
_Noreturn void give_up(j_decompress_ptr decoder);

/* Memory that is freed with the decompressor, so that giving up leaks nothing. */
static inline void *allocate(j_decompress_ptr decoder, size_t bytes) {
  return decoder->mem->alloc_large((j_common_ptr)decoder, JPOOL_IMAGE, bytes);
}
