// A stand-in for the Neuro N6 core (0.1.3): the names and types that the generated code uses.

#pragma once
#include <stddef.h>
#include <stdint.h>

extern "C" {

enum Buffer_DataType_TypeDef {
  DataType_FLOAT = 1, DataType_INT4 = 5, DataType_UINT8, DataType_INT8, DataType_UINT16,
  DataType_INT16, DataType_INT32, DataType_INT64, DataType_BOOL = 13, DataType_FLOAT16,
  DataType_DOUBLE, DataType_UINT32, DataType_UINT64, DataType_BFLOAT16 = 20, DataType_FXP = 100
};
enum Buffer_CHPos_TypeDef { CHPos_UNDEFINED, CHPos_First, CHPos_Last, CHPos_Mixed };

struct LL_Buffer_InfoTypeDef {
  const char *name;
  uint8_t is_param;
  const uint32_t *mem_shape;
  uint16_t mem_ndims;
  Buffer_CHPos_TypeDef chpos;
  Buffer_DataType_TypeDef type;
  int8_t Qn;
  uint8_t Qunsigned, ndims, nbits, per_channel;
  const uint32_t *shape;
  const float *scale;
  const int16_t *offset;
  // In place of the real address fields, which a sketch reads through the two functions below.
  unsigned char *stand_in_start;
  uint32_t stand_in_length;
};
inline unsigned char *LL_Buffer_addr_start(const LL_Buffer_InfoTypeDef *b) { return b->stand_in_start; }
inline uint32_t LL_Buffer_len(const LL_Buffer_InfoTypeDef *b) { return b->stand_in_length; }

struct NN_Instance_TypeDef {};
#define NEURON6_DECLARE_MODEL(name) static NN_Instance_TypeDef NN_Instance_##name;
const LL_Buffer_InfoTypeDef *LL_ATON_Input_Buffers_Info(const NN_Instance_TypeDef *);
const LL_Buffer_InfoTypeDef *LL_ATON_Output_Buffers_Info(const NN_Instance_TypeDef *);

int NN_capture_snapshot(void *dst, uint32_t dst_size);
void NPU_Run_Inference_Direct(NN_Instance_TypeDef *);
void SCB_CleanDCache_by_Addr(volatile void *address, int32_t size);
void NeuroN6_Notice(const char *);
uint32_t millis(void);
void delay(uint32_t ms);

extern int16_t g_nn_crop_x, g_nn_crop_y;
extern uint16_t g_nn_crop_w, g_nn_crop_h, g_camera_full_w, g_camera_full_h;
}

enum AspectMode { ASPECT_STRETCH, ASPECT_CROP_CENTER, ASPECT_CROP_OFFSET, ASPECT_LETTERBOX };
enum CameraResolutionN6 { CAMERA_WVGA, CAMERA_VGA, CAMERA_XGA, CAMERA_720P, CAMERA_1080P };

struct VisionConfig {
  CameraResolutionN6 camera = CAMERA_WVGA;
  struct {
    uint16_t width = 256, height = 256;
    AspectMode aspect = ASPECT_STRETCH;
  } nn;
};

struct IPostProcessor;
extern struct Vision_t {
  void begin(NN_Instance_TypeDef *, IPostProcessor *, const VisionConfig &);
  const LL_Buffer_InfoTypeDef *runRaw();
} Vision;

struct ImageSensor {
  ImageSensor(const char *name, int lane_mapping);
};

extern struct HardwareSerial {
  void begin(unsigned long) {}
  operator bool();
  size_t write(const uint8_t *, size_t);
} Serial;

void setup(void);
void loop(void);
