// The stand-in board. It reads a model and a list of steps from standard input, as board.py
// writes them. Serial goes to standard output, and what the sketch did to standard error.

#include <Arduino.h>
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <string>
#include <vector>

Vision_t Vision;
HardwareSerial Serial;
extern "C" {
uint32_t ts[2];
}
int16_t g_nn_crop_x, g_nn_crop_y;
uint16_t g_nn_crop_w = 800, g_nn_crop_h = 480, g_camera_full_w = 800, g_camera_full_h = 480;

static std::vector<LL_Buffer_InfoTypeDef> inputs, outputs;
static std::vector<const uint8_t *> results;
static const uint8_t *frame;
static uint32_t frame_bytes, pipe_bytes, now = 0xFFFFFF00;  // millis() wraps early in every test
static long listening = 1, camera_works = 1, room = -1;
static std::string cleaned;  // the input as the NPU finds it in memory

static double number() {
  double value;
  assert(scanf("%lf", &value) == 1);
  return value;
}

// Blocks are of exactly their size, so that the sanitizer sees any read past one. None is NULL.
template <typename T, typename Count> static T *block(Count &count) {
  count = number();
  getchar();
  T *values = count ? new T[count] : nullptr;
  assert(!count || fread(values, sizeof(T), count, stdin) == count);
  return values;
}

template <typename T> static T *block() {
  size_t count;
  return block<T>(count);
}

static std::vector<LL_Buffer_InfoTypeDef> table() {
  std::vector<LL_Buffer_InfoTypeDef> buffers(number());
  for (auto &b : buffers) {
    b.name = block<char>();
    b.type = Buffer_DataType_TypeDef(number());
    b.chpos = Buffer_CHPos_TypeDef(number());
    b.is_param = number(), b.per_channel = number(), b.nbits = number();
    b.Qn = number(), b.Qunsigned = number();
    b.shape = block<uint32_t>(b.ndims);
    b.mem_shape = block<uint32_t>(b.mem_ndims);
    b.scale = block<float>();
    b.offset = block<int16_t>();
    b.stand_in_length = number();
    b.stand_in_start = new uint8_t[b.stand_in_length]();
  }
  buffers.push_back({});
  return buffers;
}

static void infer() {
  now += 21;
  memset(inputs[0].stand_in_start, 0xEE, inputs[0].stand_in_length);  // as the real NPU does
  for (size_t i = 0; i < results.size(); i++)
    memcpy(outputs[i].stand_in_start, results[i], outputs[i].stand_in_length);
}

ImageSensor::ImageSensor(const char *name, int lanes) { fprintf(stderr, "sensor %s %d\n", name, lanes); }

void Vision_t::begin(NN_Instance_TypeDef *, IPostProcessor *, const VisionConfig &cfg) {
  fprintf(stderr, "begin %dx%d aspect=%d mode=%d\n", cfg.nn.width, cfg.nn.height, cfg.nn.aspect, cfg.camera);
  assert(cfg.nn.width % 16 == 0);  // the real core does not check, and gives a sheared picture
  pipe_bytes = cfg.nn.width * cfg.nn.height * 3;
}

const LL_Buffer_InfoTypeDef *Vision_t::runRaw() {
  if (!camera_works || pipe_bytes > inputs[0].stand_in_length) return nullptr;
  ts[0] = now += 16;
  infer();
  ts[1] = now;
  return outputs.data();
}

int NN_capture_snapshot(void *dst, uint32_t dst_size) {
  if (!camera_works || dst_size < pipe_bytes) return 0;
  assert(uintptr_t(dst) % 32 == 0 && frame_bytes == pipe_bytes);
  now += 16;
  memcpy(dst, frame, frame_bytes);
  return 1;
}

void SCB_CleanDCache_by_Addr(volatile void *address, int32_t size) { cleaned.assign((char *)address, size); }

void NPU_Run_Inference_Direct(NN_Instance_TypeDef *) {
  assert(cleaned == std::string((char *)inputs[0].stand_in_start, inputs[0].stand_in_length));
  cleaned.clear();
  infer();
}

const LL_Buffer_InfoTypeDef *LL_ATON_Input_Buffers_Info(const NN_Instance_TypeDef *) { return inputs.data(); }
const LL_Buffer_InfoTypeDef *LL_ATON_Output_Buffers_Info(const NN_Instance_TypeDef *) { return outputs.data(); }
void NeuroN6_Notice(const char *text) { fprintf(stderr, "notice %s", text); }
uint32_t millis() { return now; }

void delay(uint32_t ms) {
  fprintf(stderr, "delay %u\n", ms);
  now += ms;
}

HardwareSerial::operator bool() { return listening; }

// Writes even with no host, so that a test can see a sketch that does not look first.
size_t HardwareSerial::write(const uint8_t *bytes, size_t length) {
  if (room >= 0) {
    if (length > size_t(room)) length = room;
    room -= length;
  }
  fprintf(stderr, "write %zu\n", length);
  return fwrite(bytes, 1, length, stdout);
}

int main() {
  inputs = table();
  outputs = table();
  while (results.size() + 1 < outputs.size()) results.push_back(block<uint8_t>());
  frame = block<uint8_t>(frame_bytes);
  setup();
  for (char word[16]; scanf("%15s", word) == 1;) {
    const std::string step = word;
    if (step == "loop") for (int left = number(); left; left--) loop();
    else if (step == "host") listening = number();
    else if (step == "camera") camera_works = number();
    else if (step == "room") room = number();  // how many more bytes the host takes; -1 for all
    else if (step == "window")
      g_nn_crop_x = number(), g_nn_crop_y = number(), g_nn_crop_w = number(), g_nn_crop_h = number();
    else abort();
  }
}
