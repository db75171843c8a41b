#include <Arduino.h>

enum OV5640Carrier { CARRIER_NEUROVISION = 1, CARRIER_TFT };
struct OV5640 : ImageSensor {
  explicit OV5640(OV5640Carrier carrier = CARRIER_NEUROVISION) : ImageSensor("OV5640", carrier) {}
};
