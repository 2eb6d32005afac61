#include "robot.h"
void wb_position_sensor_enable(WbDeviceTag tag, int sampling_period);
double wb_position_sensor_get_value(WbDeviceTag tag);
