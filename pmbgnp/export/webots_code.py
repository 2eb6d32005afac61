"""The main program that makes exported code a Webots controller."""

from dataclasses import replace

from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.controllers.gnp_controller.runtime.robot import MAX_SPEED
from pmbgnp.controllers.gnp_controller.runtime.webots_fitting import fitted
from pmbgnp.export.webots_pose import pose_code
from pmbgnp.export.wiring import Wiring, carried_over, ground_sensors
from pmbgnp.export.wording import number
from pmbgnp.webots.bodies import body_for

# Webots' rules build every C file in the folder, into a program that has the folder's name.
MAKEFILE = r"""empty :=
blank := $(empty) $(empty)
WEBOTS_HOME_PATH ?= $(subst $(blank),\ ,$(strip $(subst \,/,$(WEBOTS_HOME))))
include $(WEBOTS_HOME_PATH)/resources/Makefile.include
"""
_PYTHON = """{pose.definitions}

if __name__ == "__main__":
    from controller import Robot

    robot, controller = Robot(), Controller()
    motors = [robot.getDevice(name) for name in [{motors}]]
    sensors = [robot.getDevice(name) for name in [{sensors}]]
    if None in motors + sensors:
        raise SystemExit("This controller was made for another robot.")
    basic_step, owed = robot.getBasicTimeStep(), 0.0
    for sensor in sensors:
        sensor.enable(max(1, int(basic_step)))
    for motor in motors:
        motor.setPosition(float("inf"))  # speed control
        motor.setVelocity(0.0){pose.start}
    while True:
        owed += {step}  # ms; Webots runs whole basic steps, so steps are right on average
        duration = max(1, round(owed / basic_step)) * basic_step
        owed -= duration
        if robot.step(max(1, int(duration))) == -1:
            break
        try:
            speeds = controller.step([sensor.getValue() for sensor in sensors]{pose.argument})
        except Exception:  # after a faulty edit, the wheels would keep turning
            for motor in motors:
                motor.setVelocity(0.0)
            robot.step(max(1, int(basic_step)))
            raise
        for motor, speed, top in zip(motors, speeds, [{tops}]):  # rad/s for a speed of 10
            motor.setVelocity(speed / 10 * top)
"""
_C = """
#include <stdio.h>
#include <webots/distance_sensor.h>
#include <webots/motor.h>
#include <webots/robot.h>
{pose.definitions}
int main(void) {{
    enum {{ MOTORS = 2, SENSORS = {count} }};
    const char *names[] = {{{motors}, {sensors}}};
    const double tops[] = {{{tops}}};  // rad/s for a speed of 10
    WbDeviceTag devices[MOTORS + SENSORS], *sensors = devices + MOTORS;
    double readings[SENSORS], speeds[MOTORS], owed = 0;
    Controller controller;
    controller_start(&controller{goal});
    wb_robot_init();
    const double basic_step = wb_robot_get_basic_time_step();
    for (int i = 0; i < MOTORS + SENSORS; i++) {{
        devices[i] = wb_robot_get_device(names[i]);
        if (!devices[i]) {{
            fprintf(stderr, "This controller was made for another robot.\\n");
            wb_robot_cleanup();
            return 1;
        }}
    }}
    for (int i = 0; i < SENSORS; i++)
        wb_distance_sensor_enable(sensors[i], basic_step < 1 ? 1 : (int)basic_step);
    for (int i = 0; i < MOTORS; i++) {{
        wb_motor_set_position(devices[i], INFINITY);  // speed control
        wb_motor_set_velocity(devices[i], 0);
    }}{pose.start}
    for (;;) {{
        owed += {step};  // ms; Webots runs whole basic steps, so steps are right on average
        const int count = owed < basic_step ? 1 : (int)(owed / basic_step + 0.5);
        const double duration = count * basic_step;
        owed -= duration;
        if (wb_robot_step(duration < 1 ? 1 : (int)duration) == -1) break;
        for (int i = 0; i < SENSORS; i++) readings[i] = wb_distance_sensor_get_value(sensors[i]);
        controller_step(&controller, readings{pose.argument}, speeds);
        for (int i = 0; i < MOTORS; i++)
            wb_motor_set_velocity(devices[i], speeds[i] / 10 * tops[i]);
    }}
    wb_robot_cleanup();
    return 0;
}}
"""


def for_webots(policy: StoredPolicy, suffix: str) -> tuple[Wiring, str]:
    """Fit a policy to Webots' model of its robot, and give the main program that drives that."""
    own, body = policy.robot, fitted(policy.robot, body_for(policy.robot))
    assert body.webots
    ground = ground_sensors(policy, body)
    sources = [(sensor.curve, sensor.nothing_margin) for sensor in body.sensors]
    sources += [(sensor.curve, 0.0) for sensor in ground]
    top = MAX_SPEED * body.speed_unit / body.webots.wheel_radius
    template, quoted = (_PYTHON, ascii) if suffix == ".py" else (_C, _c_string)
    main = template.format(
        pose=pose_code(policy, body, suffix),
        goal=", GOAL" * policy.needs_goal,
        count=len(sources),
        motors=", ".join(map(quoted, body.webots.motors)),
        sensors=", ".join(map(quoted, [*body.webots.devices, *(each.name for each in ground)])),
        tops=", ".join(f"{direction * top:.12g}" for direction in body.webots.directions),
        step=number(round(1000 * own.step_length, 6)),
    )
    note = f"It is a Webots controller for {body.name}, and takes readings as that gives them."
    return replace(carried_over(policy, sources), notes=(note,), body=body), main


def _c_string(text: str) -> str:
    plain = (
        chr(b) if 32 <= b < 127 and chr(b) not in '"\\?' else f"\\{b:03o}" for b in text.encode()
    )
    return f'"{"".join(plain)}"'
