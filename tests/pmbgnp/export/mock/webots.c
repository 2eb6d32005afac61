// A robot with two motors and then sensors, named by DEVICES. Each step reads a value for each
// sensor from the input, and prints the motors' speeds. With LOCATED defined, a step also reads two
// encoders, a GPS and a compass, of which the robot has the last two only if it is 1.
#include <assert.h>
#include <stdio.h>
#include <string.h>
#include <webots/compass.h>
#include <webots/device.h>
#include <webots/distance_sensor.h>
#include <webots/gps.h>
#include <webots/motor.h>
#include <webots/position_sensor.h>

static const char *names[] = {"", DEVICES};
enum { COUNT = sizeof names / sizeof *names, GPS = COUNT + 2, COMPASS = GPS + 3 };
#ifdef LOCATED
enum { VALUES = COMPASS + 3 };
#else
enum { VALUES = COUNT, LOCATED = 0 };
#endif
static double values[COMPASS + 3];
static int ready[COMPASS + 1], started, steps;

int wb_robot_init(void) { return started = 1; }
void wb_robot_cleanup(void) { started = 0; }
double wb_robot_get_basic_time_step(void) { assert(started); return 16; }
WbDeviceTag wb_robot_get_device(const char *name) {
    for (int tag = 1; tag < COUNT; tag++) if (started && !strcmp(name, names[tag])) return tag;
    return 0;
}
int wb_robot_step(int duration) {
    assert(duration == 64);
    if (steps++) printf("%.17g %.17g\n", values[1], values[2]);
    for (int tag = 3; tag < VALUES; tag++) if (scanf("%lf", values + tag) != 1) return -1;
    return 0;
}
void wb_motor_set_position(WbDeviceTag tag, double position) { ready[tag] = isinf(position); }
void wb_motor_set_velocity(WbDeviceTag tag, double v) { assert(tag < 3 && ready[tag]); values[tag] = v; }
void wb_distance_sensor_enable(WbDeviceTag tag, int period) { ready[tag] = period > 0; }
double wb_distance_sensor_get_value(WbDeviceTag tag) {
    assert(tag > 2 && ready[tag] && steps);
    return values[tag];
}
int wb_robot_get_number_of_devices(void) { return LOCATED ? COMPASS : COUNT + 1; }
WbDeviceTag wb_robot_get_device_by_index(int index) { return index + 1; }
WbNodeType wb_device_get_node_type(WbDeviceTag tag) {
    return tag == GPS ? WB_NODE_GPS : tag == COMPASS ? WB_NODE_COMPASS : WB_NODE_NO_NODE;
}
WbDeviceTag wb_motor_get_position_sensor(WbDeviceTag tag) { return COUNT + tag - 1; }
void wb_position_sensor_enable(WbDeviceTag tag, int period) { ready[tag] = period > 0; }
double wb_position_sensor_get_value(WbDeviceTag tag) { assert(ready[tag]); return values[tag]; }
void wb_gps_enable(WbDeviceTag tag, int period) { ready[tag] = period > 0; }
const double *wb_gps_get_values(WbDeviceTag tag) { assert(ready[tag]); return values + tag; }
void wb_compass_enable(WbDeviceTag tag, int period) { ready[tag] = period > 0; }
const double *wb_compass_get_values(WbDeviceTag tag) { assert(ready[tag]); return values + tag; }
