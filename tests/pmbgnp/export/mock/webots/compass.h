#include "robot.h"
void wb_compass_enable(WbDeviceTag tag, int sampling_period);
const double *wb_compass_get_values(WbDeviceTag tag);
