// Enki's own Khepera, built and run by `speed.py`: one robot that follows walls among fixed boxes.
//
// Arguments, in centimetres: the arena's side, then each box's left, bottom, right and top.
// For each line on standard input it times one batch of trials and prints steps a second.

#include <enki/PhysicalEngine.h>
#include <enki/robots/khepera/Khepera.h>

#include <chrono>
#include <iostream>
#include <string>

constexpr int TRIALS = 400, STEPS = 500;

int main(int count, char** arguments) {
    const auto number = [&](int at) { return std::stod(arguments[at]); };
    Enki::World world(number(1), number(1));  // it owns the objects
    for (int at = 2; at < count; at += 4) {
        const Enki::Point low(number(at), number(at + 1)), high(number(at + 2), number(at + 3));
        auto* box = new Enki::PhysicalObject;
        box->setRectangular(high.x - low.x, high.y - low.y, 10, -1);  // a negative mass is fixed
        box->pos = (low + high) / 2;
        world.addObject(box);
    }
    auto* robot = new Enki::Khepera;
    world.addObject(robot);

    for (std::string line; std::getline(std::cin, line);) {
        const auto began = std::chrono::steady_clock::now();
        for (int trial = 0; trial < TRIALS; ++trial) {
            robot->pos = Enki::Point(number(1) / 2, 5);
            robot->angle = trial;
            for (int step = 0; step < STEPS; ++step) {
                const double ahead =
                    robot->infraredSensor3.getValue() + robot->infraredSensor4.getValue();
                robot->leftSpeed = ahead > 300 ? -8 : 8;
                robot->rightSpeed = ahead > 300 || robot->infraredSensor5.getValue() > 200 ? 8 : 4;
                world.step(0.064);
            }
        }
        const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - began;
        std::cout << TRIALS * STEPS / taken.count() << std::endl;
    }
}
