#include "robot.h"
void wb_motor_set_position(WbDeviceTag tag, double position);
void wb_motor_set_velocity(WbDeviceTag tag, double velocity);
WbDeviceTag wb_motor_get_position_sensor(WbDeviceTag tag);
