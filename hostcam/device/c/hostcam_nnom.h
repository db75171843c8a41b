/* Sends an NNoM (0.4 or later) model's tensors to hostcam, whole, as @hc lines.
 * Written by `hostcam sketch --runtime nnom`. Include it in one source file, after weights.h:
 *
 *   static size_t write_line(const char *line, size_t length) {
 *     return fwrite(line, 1, length, stdout);
 *   }
 *
 *   const nnom_tensor_t *outputs[] = {&tensor_output0};
 *   model_run(model);
 *   hostcam_send(write_line, NULL, outputs, 1, 0);
 *
 * To send the input too, pass its tensor in place of NULL. weights.h names it after the model's
 * input layer, which in NNoM's examples gives &tensor_input_1_0.
 */

#ifndef HOSTCAM_NNOM_H
#define HOSTCAM_NNOM_H

#include "nnom.h"

#include "lines.h"

/* NNoM. */

#ifdef NNOM_USING_CHW
#define HOSTCAM_OUTPUTS_ARE_CHW 1
#else
#define HOSTCAM_OUTPUTS_ARE_CHW 0
#endif

enum { HOSTCAM_MAX_DIMS = 7 }; /* and a batch axis: the most that hostcam takes */

static inline double hostcam_scale(const void *source, uint32_t channel) {
  return hostcam_q_scale(((const nnom_tensor_t *)source)->q_dec[channel]);
}

/* Not q_offset, which none of NNoM's kernels applies. */
static inline int32_t hostcam_zero_point(const void *source, uint32_t channel) {
  (void)source;
  (void)channel;
  return 0;
}

/* NNoM's elements are all int8. */
static inline uint32_t hostcam_bytes(const nnom_tensor_t *source) {
  uint32_t bytes = 1, i;
  for (i = 0; i < source->num_dim; i++) bytes *= source->dim[i];
  return bytes;
}

static inline void hostcam_describe_tensor(const char *io, uint32_t index,
                                           const nnom_tensor_t *source, int channel_first) {
  const uint32_t rank = source->num_dim;
  uint32_t shape[HOSTCAM_MAX_DIMS], mem[1 + HOSTCAM_MAX_DIMS], i;
  hostcam_tensor_t tensor;
  if (rank > HOSTCAM_MAX_DIMS) return;
  /* dim ends with the channels, whatever the order in memory. */
  mem[0] = 1;
  for (i = 0; i < rank; i++) {
    shape[i] = source->dim[i];
    mem[1 + (channel_first ? (i + 1) % rank : i)] = shape[i];
  }
  tensor.name = io;
  tensor.type = "int8";
  tensor.shape = shape;
  tensor.mem = mem;
  tensor.rank = rank;
  tensor.mem_rank = 1 + rank;
  tensor.bytes = hostcam_bytes(source);
  tensor.channels = source->qtype == NNOM_QTYPE_PER_AXIS && rank ? shape[rank - 1] : 1;
  tensor.axis = channel_first ? 1 : rank;
  tensor.source = source;
  tensor.scale = hostcam_scale;
  tensor.zero_point = hostcam_zero_point;
  tensor.extra = channel_first && rank == 3 ? " format=q layout=CHW" : " format=q";
  hostcam_describe(io, index, &tensor);
}

/* Sends one pass, after model_run(). `input` may be NULL. A `run_us` of 0 means not measured.
 *
 * Pass the tensors of weights.h, which point at your own buffers: a layer's tensor is overwritten
 * by later layers. Every pass carries its descriptions, because a UART cannot tell when a host
 * attaches, and NNoM's default port has no clock.
 */
static inline void hostcam_send(hostcam_write_t write_line, const nnom_tensor_t *input,
                                const nnom_tensor_t *const *outputs, uint32_t output_count,
                                uint32_t run_us) {
  uint32_t i;
  hostcam_start_pass(write_line);
  /* Your input is HWC in a CHW build too: the Input layer reorders it. Output only copies. */
  if (input) hostcam_describe_tensor("in", 0, input, 0);
  for (i = 0; i < output_count; i++)
    hostcam_describe_tensor("out", i, outputs[i], HOSTCAM_OUTPUTS_ARE_CHW);
  if (input) hostcam_send_data("in", 0, input->p_data, hostcam_bytes(input));
  for (i = 0; i < output_count; i++)
    hostcam_send_data("out", i, outputs[i]->p_data, hostcam_bytes(outputs[i]));
  hostcam_end_pass(run_us ? run_us / 1000.0 : -1);
}

#endif
