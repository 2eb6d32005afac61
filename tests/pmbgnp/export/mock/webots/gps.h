#include "robot.h"
void wb_gps_enable(WbDeviceTag tag, int sampling_period);
const double *wb_gps_get_values(WbDeviceTag tag);
