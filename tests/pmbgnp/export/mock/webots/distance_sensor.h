#include "robot.h"
void wb_distance_sensor_enable(WbDeviceTag tag, int sampling_period);
double wb_distance_sensor_get_value(WbDeviceTag tag);
