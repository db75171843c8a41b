/* Sends a Neuro N6 model's tensors to hostcam, whole, as @hc lines on the serial port.
 * Written by `hostcam sketch`. In a sketch of your own, add one call per pass:
 *
 *   const LL_Buffer_InfoTypeDef *out = Vision.runRaw();
 *   hostcam_send(&NN_Instance_net, out);
 *
 * Or let hostcam_begin() and hostcam_run() drive the camera, which can send the input too.
 * Include this in one source file, and call it from one task.
 */

#ifndef HOSTCAM_H
#define HOSTCAM_H

#include <Arduino.h>
#include <string.h>

#include "lines.h"

/* The Neuro N6. */

#if defined(NEURON6_DEBUG_CONSOLE) && NEURON6_DEBUG_CONSOLE
#warning "The debug console is on. Linux can echo the board's first line back to it, and the debug console takes those letters for commands: b enters the bootloader. Choose Tools > Debug console > Off."
#endif

/* The core's ticks before and after the NPU pass of Vision.run() and Vision.runRaw(). */
extern "C" uint32_t ts[2];

static inline const char *hostcam_type(const LL_Buffer_InfoTypeDef &buffer) {
  switch (buffer.type) {
    case DataType_BOOL: return "bool";
    case DataType_INT8: return "int8";
    case DataType_UINT8: return "uint8";
    case DataType_INT16: return "int16";
    case DataType_UINT16: return "uint16";
    case DataType_INT32: return "int32";
    case DataType_UINT32: return "uint32";
    case DataType_INT64: return "int64";
    case DataType_UINT64: return "uint64";
    case DataType_BFLOAT16: return "bfloat16";
    case DataType_FLOAT16: return "float16";
    case DataType_FLOAT: return "float32";
    case DataType_DOUBLE: return "float64";
    case DataType_FXP:
      if (buffer.nbits == 8) return buffer.Qunsigned ? "uint8" : "int8";
      if (buffer.nbits == 16) return buffer.Qunsigned ? "uint16" : "int16";
      return buffer.Qunsigned ? "uint32" : "int32";
    default: return "unknown";
  }
}

static inline double hostcam_scale(const void *source, uint32_t channel) {
  const auto *buffer = static_cast<const LL_Buffer_InfoTypeDef *>(source);
  return buffer->scale ? buffer->scale[channel] : hostcam_q_scale(buffer->Qn);
}

static inline int32_t hostcam_zero_point(const void *source, uint32_t channel) {
  const auto *buffer = static_cast<const LL_Buffer_InfoTypeDef *>(source);
  return buffer->offset ? buffer->offset[channel] : 0;
}

static inline void hostcam_describe_buffer(const char *io, uint32_t index,
                                           const LL_Buffer_InfoTypeDef &buffer) {
  hostcam_tensor_t tensor = {};
  tensor.name = buffer.name;
  tensor.type = hostcam_type(buffer);
  tensor.shape = buffer.shape;
  tensor.rank = buffer.ndims;
  tensor.mem = buffer.mem_shape;
  tensor.mem_rank = buffer.mem_ndims;
  tensor.bytes = LL_Buffer_len(&buffer);
  tensor.source = &buffer;
  tensor.scale = hostcam_scale;
  tensor.zero_point = hostcam_zero_point;
  const bool fixed_point = !buffer.scale && buffer.type == DataType_FXP;
  tensor.extra = fixed_point ? " format=q" : "";
  tensor.channels = buffer.scale || fixed_point ? 1 : 0;
  if (buffer.scale && buffer.per_channel && buffer.mem_ndims) {
    tensor.axis = buffer.chpos == CHPos_First && buffer.mem_ndims > 1 ? 1 : buffer.mem_ndims - 1;
    tensor.channels = buffer.mem_shape[tensor.axis];
  }
  hostcam_describe(io, index, &tensor);
}

/* How a model takes its picture. `channels` is 0 if the camera cannot give what it takes. */
struct hostcam_picture_t {
  uint32_t width, height, channels;
  bool planar;
  /* The camera's rows must be a multiple of 16 pixels. The model gets their middle part. */
  uint32_t captured_width() const { return (width + 15) / 16 * 16; }
  uint32_t margin() const { return (captured_width() - width) / 2; }
};

static inline hostcam_picture_t hostcam_picture(const LL_Buffer_InfoTypeDef &in) {
  if (in.type != DataType_UINT8 || in.mem_ndims != 4 || in.mem_shape[0] != 1) return {};
  /* By the sizes, because chpos says First of channel-last inputs too. */
  const uint32_t *mem = in.mem_shape;
  if (mem[3] == 3 || mem[3] == 1) return {mem[2], mem[1], mem[3], false};
  if (mem[1] == 3 || mem[1] == 1) return {mem[3], mem[2], mem[1], true};
  return {};
}

/* The window can change between passes: with runRoi(), and when a slow sensor comes up.
 * `cropped` is the picture that hostcam_capture() cuts from each frame, or empty.
 */
static inline void hostcam_send_view(const hostcam_picture_t &cropped, bool even_if_unchanged) {
  static int32_t sent[6];
  int32_t view[6] = {g_camera_full_w, g_camera_full_h, g_nn_crop_x,
                     g_nn_crop_y,     g_nn_crop_w,     g_nn_crop_h};
  if (const uint32_t captured = cropped.captured_width()) {
    view[2] += static_cast<int32_t>((g_nn_crop_w * cropped.margin() + captured / 2) / captured);
    view[4] = static_cast<int32_t>((g_nn_crop_w * cropped.width + captured / 2) / captured);
  }
  static const char *const before[6] = {" ", "x", " window=", ",", ",", ","};
  if (!even_if_unchanged && memcmp(sent, view, sizeof view) == 0) return;
  memcpy(sent, view, sizeof view);
  hostcam_start_line("view");
  for (int i = 0; i < 6; i++) hostcam_put_signed(before[i], view[i]);
  hostcam_finish_line();
}

static inline size_t hostcam_write_serial(const char *line, size_t length) {
  return Serial.write(reinterpret_cast<const uint8_t *>(line), length);
}

/* Starts a pass, with the descriptions if they are due. */
static inline void hostcam_announce(NN_Instance_TypeDef *model, const hostcam_picture_t &cropped) {
  static const NN_Instance_TypeDef *described;
  static uint32_t described_at;
  /* After a pass that nobody took whole, whoever listens may be new. */
  const bool due = hostcam_state.stalled || model != described || millis() - described_at >= 1000;
  hostcam_start_pass(hostcam_write_serial);
  if (!Serial) {
    hostcam_state.stalled = 1;
    return;
  }
  if (due) {
    described = model;
    described_at = millis();
    uint32_t index = 0;
    /* The table of inputs goes on to list every weight. */
    for (auto *in = LL_ATON_Input_Buffers_Info(model); in->name; in++)
      if (!in->is_param) hostcam_describe_buffer("in", index++, *in);
    index = 0;
    for (auto *out = LL_ATON_Output_Buffers_Info(model); out->name; out++)
      hostcam_describe_buffer("out", index++, *out);
  }
  hostcam_send_view(cropped, due);
}

static inline void hostcam_send_outputs(const LL_Buffer_InfoTypeDef *out, uint32_t npu_ms) {
  for (uint32_t i = 0; out[i].name; i++)
    hostcam_send_data("out", i, LL_Buffer_addr_start(&out[i]), LL_Buffer_len(&out[i]));
  hostcam_end_pass(npu_ms);
}

/* Sends the pass that has just run. If `out` is NULL, only descriptions that are due. */
static inline void hostcam_send(NN_Instance_TypeDef *model, const LL_Buffer_InfoTypeDef *out) {
  hostcam_announce(model, {});
  if (out) hostcam_send_outputs(out, ts[1] - ts[0]);
}

/* Vision.begin() with no post-processor, and with the model's own input size. */
static inline void hostcam_begin(NN_Instance_TypeDef *model, VisionConfig cfg) {
  const hostcam_picture_t picture = hostcam_picture(*LL_ATON_Input_Buffers_Info(model));
  if (picture.channels) {
    cfg.nn.width = static_cast<uint16_t>(picture.captured_width());
    cfg.nn.height = static_cast<uint16_t>(picture.height);
  } else {
    NeuroN6_Notice("[hostcam] The model's input is no uint8 picture of 1 or 3 channels, so it is "
                   "not run. Feed it in your own sketch, and call hostcam_send().\r\n");
  }
#if defined(NEURON6_DEBUG_CONSOLE) && NEURON6_DEBUG_CONSOLE
  /* The Arduino IDE hides compiler warnings unless it is asked for them. */
  NeuroN6_Notice("[hostcam] The debug console is on, so what Linux echoes at connection can act "
                 "as commands. Choose Tools > Debug console > Off.\r\n");
#endif
  /* The camera's pipe only scales down, and the default mode is 640x480 on some sensors. */
  if (cfg.camera == CAMERA_WVGA && (picture.width > 640 || picture.height > 480))
    cfg.camera = picture.width > 1024 || picture.height > 768 ? CAMERA_1080P : CAMERA_XGA;
  Vision.begin(model, nullptr, cfg);
}

/* Fills the model's input from one camera frame, without running the model. */
static inline bool hostcam_capture(const hostcam_picture_t &picture, uint8_t *input) {
  static uint8_t rgb[1024 * 1024 * 3] __attribute__((section(".ext_psram"), aligned(32)));
  if (!NN_capture_snapshot(rgb, sizeof rgb)) return false;
  const uint32_t pixels = picture.width * picture.height;
  for (uint32_t y = 0; y < picture.height; y++) {
    const uint8_t *pixel = rgb + 3 * (y * picture.captured_width() + picture.margin());
    const uint32_t first = y * picture.width, end = first + picture.width;
    if (picture.channels == 1) { /* BT.601 luma */
      for (uint32_t i = first; i < end; i++, pixel += 3)
        input[i] = (77 * pixel[0] + 150 * pixel[1] + 29 * pixel[2] + 128) >> 8;
    } else if (picture.planar) {
      for (uint32_t i = first; i < end; i++, pixel += 3)
        for (uint32_t c = 0; c < 3; c++) input[c * pixels + i] = pixel[c];
    } else {
      memcpy(input + 3 * first, pixel, 3 * picture.width);
    }
  }
  /* The NPU reads memory, not the processor's cache. */
  SCB_CleanDCache_by_Addr(reinterpret_cast<uint32_t *>(input),
                          static_cast<int32_t>(pixels * picture.channels));
  return true;
}

/* After hostcam_begin(): runs one pass and sends it. Returns what Vision.runRaw() would. */
static inline const LL_Buffer_InfoTypeDef *hostcam_run(NN_Instance_TypeDef *model,
                                                       bool with_input) {
  const LL_Buffer_InfoTypeDef *in = LL_ATON_Input_Buffers_Info(model);
  const hostcam_picture_t picture = hostcam_picture(*in);
  const bool camera_fits = picture.channels == 3 && !picture.planar &&
                           picture.width == picture.captured_width();
  if (camera_fits && !with_input) {
    const LL_Buffer_InfoTypeDef *out = Vision.runRaw();
    hostcam_send(model, out);
    return out;
  }
  const bool captured = picture.channels && hostcam_capture(picture, LL_Buffer_addr_start(in));
  hostcam_announce(model, picture);
  if (!captured) return nullptr;
  /* Before the pass, which overwrites its input. */
  if (with_input) hostcam_send_data("in", 0, LL_Buffer_addr_start(in), LL_Buffer_len(in));
  const uint32_t started = millis();
  NPU_Run_Inference_Direct(model); /* leaves ts alone */
  const LL_Buffer_InfoTypeDef *out = LL_ATON_Output_Buffers_Info(model);
  hostcam_send_outputs(out, millis() - started);
  return out;
}

#endif
