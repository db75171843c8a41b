#include <Arduino.h>

enum VD66GYCarrier { VD66GY_CARRIER_NEUROVISION = 1, VD66GY_CARRIER_THERMAL };
struct VD66GY : ImageSensor {
  explicit VD66GY(VD66GYCarrier carrier) : ImageSensor("VD66GY", carrier) {}
};
