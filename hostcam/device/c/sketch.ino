// Runs a model on the Neuro N6's camera and sends its tensors to hostcam.
// Upload this, close the Serial Monitor, and run `hostcam monitor`.

#include <${sensor}_Arduino.h>

#include "hostcam.h"

#pragma neuron6 model="${model}" name=net

${sensor} camera(${carrier});
NEURON6_DECLARE_MODEL(net);

// Whether to send the exact pixels that the NPU saw with each pass.
const bool SEND_INPUT = ${with_input};

void setup() {
  Serial.begin(115200);

  VisionConfig cfg;
  cfg.nn.aspect = ${aspect};
  hostcam_begin(&NN_Instance_net, cfg);
}

void loop() {
  // Without a frame the call can return at once. The core says why on the console.
  if (!hostcam_run(&NN_Instance_net, SEND_INPUT)) delay(100);
}
