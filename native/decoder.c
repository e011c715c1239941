/* Takes libjpeg-turbo through one image. Nothing outlives the call, so threads share nothing. */
#include "decoder.h"

#include <setjmp.h>

typedef struct {
  struct jpeg_error_mgr manager;
  jmp_buf exit;
} Errors;

void give_up(j_decompress_ptr decoder) { longjmp(((Errors *)decoder->err)->exit, 1); }

static void on_error(j_common_ptr decoder) { give_up((j_decompress_ptr)decoder); }

/* A warning, whose level is below 0, is all that tells of lost pixels. */
static void on_message(j_common_ptr decoder, int level) {
  if (level < 0) on_error(decoder);
}

void pass_over(j_decompress_ptr decoder, JDIMENSION end) {
  if (decoder->output_scanline == end) return;
  /*
   * libjpeg-turbo's skipping loses its place, and can loop for ever, if a channel is sampled more
   * than twice vertically. Nor does it look at the data when it skips to the very end.
   */
  if (decoder->max_v_samp_factor <= 2) {
    jpeg_skip_scanlines(decoder, end - decoder->output_scanline - (end == decoder->output_height));
  }
  JSAMPROW unwanted = allocate(decoder, decoder->output_width * CHANNELS);
  while (decoder->output_scanline < end) {
    if (jpeg_read_scanlines(decoder, &unwanted, 1) != 1) give_up(decoder);
  }
}

/* libjpeg guesses what a progressive image leaves out, and guesses otherwise beside a crop. */
static bool lacks_scans(j_decompress_ptr decoder) {
  for (int component = 0; decoder->coef_bits && component < decoder->num_components; component++) {
    for (int index = 0; index < DCTSIZE2; index++) {
      if (decoder->coef_bits[component][index] != 0) return true;
    }
  }
  return false;
}

/* The caller owns all that changes after setjmp, since locals here would be indeterminate. */
static __attribute__((noinline)) bool attempt(j_decompress_ptr decoder, const Job *job) {
  if (setjmp(((Errors *)decoder->err)->exit)) return false;
  jpeg_create_decompress(decoder);
  jpeg_mem_src(decoder, job->jpeg, job->jpeg_bytes);
  jpeg_read_header(decoder, TRUE);
  if ((int)decoder->image_width != job->width) return false;
  if ((int)decoder->image_height != job->height) return false;

  decoder->out_color_space = JCS_EXT_RGB;
  decoder->scale_num = 1;
  decoder->scale_denom = job->shrink;
  jpeg_start_decompress(decoder);
  if (lacks_scans(decoder)) return false;
  speed_up_huffman(decoder);
  resample(decoder, job);
  /* Damage below the window must fail the image too. */
  pass_over(decoder, decoder->output_height);
  jpeg_finish_decompress(decoder);
  return true;
}

bool decode_jpeg(const Job *job) {
  Errors errors;
  struct jpeg_decompress_struct decoder = {.err = jpeg_std_error(&errors.manager)};
  errors.manager.error_exit = on_error;
  errors.manager.emit_message = on_message;
  bool is_done = attempt(&decoder, job);
  jpeg_destroy_decompress(&decoder);
  return is_done;
}
