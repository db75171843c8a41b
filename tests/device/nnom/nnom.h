/* A stand-in for NNoM 0.4.3: its tensor type. */

#include <stdint.h>

#define nnom_qformat_param_t int32_t
#define nnom_shape_data_t uint16_t

typedef enum { NNOM_QTYPE_PER_TENSOR, NNOM_QTYPE_PER_AXIS } nnom_qtype_t;

typedef struct {
  void *p_data;
  nnom_shape_data_t *dim;
  nnom_qformat_param_t *q_dec, *q_offset;
  nnom_qtype_t qtype;
  uint8_t num_dim, bitwidth;
} nnom_tensor_t;
