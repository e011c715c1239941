/*
 * The addon's face to JavaScript. It keeps no state and never throws: when its thread is being
 * ended, Node-API calls fail, and it returns as it does for any other trouble.
 */
#define NAPI_VERSION 8
#include <node_api.h>

#include "decoder.h"

/* Reads arguments, and remembers whether all of them were as expected. */
typedef struct {
  napi_env env;
  bool is_valid;
} Reader;

static void expect(Reader *reader, bool condition) { reader->is_valid &= condition; }

static napi_value field(Reader *reader, napi_value object, const char *name) {
  napi_value value = NULL;
  expect(reader, napi_get_named_property(reader->env, object, name, &value) == napi_ok);
  return value;
}

static int integer(Reader *reader, napi_value object, const char *name) {
  int32_t value = 0;
  expect(reader, napi_get_value_int32(reader->env, field(reader, object, name), &value) == napi_ok);
  return value;
}

static bool flag(Reader *reader, napi_value object, const char *name) {
  bool value = false;
  expect(reader, napi_get_value_bool(reader->env, field(reader, object, name), &value) == napi_ok);
  return value;
}

static double element(Reader *reader, napi_value array, uint32_t index) {
  napi_value item = NULL;
  double value = 0;
  expect(reader, napi_get_element(reader->env, array, index, &item) == napi_ok);
  expect(reader, napi_get_value_double(reader->env, item, &value) == napi_ok);
  return value;
}

static Span read_span(Reader *reader, napi_value object, int extent) {
  Span span = {
      .start = integer(reader, object, "start"),
      .length = integer(reader, object, "length"),
      .count = integer(reader, object, "count"),
      .reversed = flag(reader, object, "reversed"),
  };
  expect(reader, span.start >= 0 && span.length > 0 && span.count > 0);
  expect(reader, (int64_t)span.start + span.length <= extent);
  return span;
}

static void read_plan(Reader *reader, napi_value plan, Job *job) {
  job->width = integer(reader, plan, "width");
  job->height = integer(reader, plan, "height");
  job->shrink = integer(reader, plan, "shrink");
  expect(reader, job->shrink == 1 || job->shrink == 2 || job->shrink == 4 || job->shrink == 8);
  napi_value view = field(reader, plan, "view");
  job->rows = read_span(reader, field(reader, view, "rows"), job->height);
  job->columns = read_span(reader, field(reader, view, "columns"), job->width);
  job->transposed = flag(reader, view, "transposed");
  job->is_planar = flag(reader, plan, "isPlanar");
  napi_value mean = field(reader, plan, "mean"), std = field(reader, plan, "std");
  for (int channel = 0; channel < CHANNELS; channel++) {
    job->mean[channel] = element(reader, mean, channel);
    job->factor[channel] = 1 / element(reader, std, channel);
  }
}

static napi_typedarray_type read_array(Reader *reader, napi_value array, void **data,
                                       size_t *length) {
  napi_typedarray_type type = napi_int8_array;
  napi_status status =
      napi_get_typedarray_info(reader->env, array, &type, length, data, NULL, NULL);
  expect(reader, status == napi_ok);
  return type;
}

/* decode(jpeg, plan, target), which addon.ts describes. */
static napi_value decode(napi_env env, napi_callback_info call) {
  Reader reader = {env, true};
  napi_value arguments[3] = {0}, result = NULL;
  size_t count = 3, samples = 0;
  expect(&reader, napi_get_cb_info(env, call, &count, arguments, NULL, NULL) == napi_ok);

  Job job = {0};
  void *jpeg = NULL;
  read_plan(&reader, arguments[1], &job);
  expect(&reader, read_array(&reader, arguments[0], &jpeg, &job.jpeg_bytes) == napi_uint8_array);
  job.jpeg = jpeg;
  napi_typedarray_type type = read_array(&reader, arguments[2], &job.target, &samples);
  job.is_float = type == napi_float32_array;
  expect(&reader, job.is_float || type == napi_uint8_array);
  expect(&reader, samples == (uint64_t)job.rows.count * job.columns.count * CHANNELS);

  napi_get_boolean(env, reader.is_valid && decode_jpeg(&job), &result);
  return result;
}

NAPI_MODULE_INIT() {
  napi_value function = NULL, digest = NULL;
  napi_create_function(env, "decode", NAPI_AUTO_LENGTH, decode, NULL, &function);
  napi_set_named_property(env, exports, "decode", function);
  napi_create_string_utf8(env, SOURCE_DIGEST, NAPI_AUTO_LENGTH, &digest);
  napi_set_named_property(env, exports, "sourceDigest", digest);
  return exports;
}
