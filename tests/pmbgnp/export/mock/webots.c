// A robot with two motors and then sensors, named by DEVICES. Each step reads a value for each
// sensor from the input, and prints the motors' speeds.
#include <assert.h>
#include <stdio.h>
#include <string.h>
#include <webots/distance_sensor.h>
#include <webots/motor.h>

static const char *names[] = {"", DEVICES};
enum { COUNT = sizeof names / sizeof *names };
static double values[COUNT];
static int ready[COUNT], started, steps;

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
    for (int tag = 3; tag < COUNT; tag++) if (scanf("%lf", values + tag) != 1) return -1;
    return 0;
}
void wb_motor_set_position(WbDeviceTag tag, double position) { ready[tag] = isinf(position); }
void wb_motor_set_velocity(WbDeviceTag tag, double v) { assert(tag < 3 && ready[tag]); values[tag] = v; }
void wb_distance_sensor_enable(WbDeviceTag tag, int period) { ready[tag] = period > 0; }
double wb_distance_sensor_get_value(WbDeviceTag tag) {
    assert(tag > 2 && ready[tag] && steps);
    return values[tag];
}
