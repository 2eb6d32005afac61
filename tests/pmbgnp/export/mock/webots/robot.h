// The calls of Webots' C API that exported controllers use, with Webots' own signatures.
#pragma once
#include <math.h>
typedef unsigned short WbDeviceTag;
int wb_robot_init(void);
int wb_robot_step(int duration);
void wb_robot_cleanup(void);
double wb_robot_get_basic_time_step(void);
WbDeviceTag wb_robot_get_device(const char *name);
int wb_robot_get_number_of_devices(void);
WbDeviceTag wb_robot_get_device_by_index(int index);
